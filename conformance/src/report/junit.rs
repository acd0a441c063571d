// SPDX-License-Identifier: BSD-3-Clause
//! The report in the XML that CI systems read.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Outcome, Report, ScenarioResult};

type Xml = Writer<Vec<u8>>;

impl Report {
    /// The report as JUnit XML. A run that halted, or ran nothing, has a test case with an error.
    pub fn to_junit(&self) -> Vec<u8> {
        let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
        self.write_suite(&mut xml).expect("a vector takes every write");
        xml.into_inner()
    }

    fn write_suite(&self, xml: &mut Xml) -> io::Result<()> {
        let (totals, error) = (self.totals(), self.error());
        let errors = usize::from(error.is_some());
        let counts = [
            ("tests", self.scenarios.len() + errors),
            ("failures", totals.failed),
            ("errors", errors),
            ("skipped", totals.skipped),
        ];
        let counts = counts.map(|(name, count)| (name, count.to_string()));
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        xml.create_element("testsuite")
            .with_attribute(("name", "velocity-tck"))
            .with_attributes(counts.iter().map(|(name, count)| (*name, count.as_str())))
            .write_inner_content(|xml| {
                xml.create_element("properties")
                    .write_inner_content(|xml| self.write_properties(xml))?;
                self.scenarios.iter().try_for_each(|scenario| write_scenario(xml, scenario))?;
                error.map_or(Ok(()), |error| {
                    write_case(xml, "run: the run ends", 0, Some(("error", &error)))
                })
            })?;
        Ok(())
    }

    fn write_properties(&self, xml: &mut Xml) -> io::Result<()> {
        let seed = self.seed.to_string();
        let filters = self.filters.iter().map(|filter| ("filter", filter));
        for (name, value) in
            [("component", &self.component), ("sha256", &self.sha256), ("seed", &seed)]
                .into_iter()
                .chain(filters)
        {
            xml.create_element("property")
                .with_attributes([("name", name), ("value", value)])
                .write_empty()?;
        }
        Ok(())
    }
}

fn write_scenario(xml: &mut Xml, scenario: &ScenarioResult) -> io::Result<()> {
    let remark = match &scenario.outcome {
        Outcome::Pass => None,
        Outcome::Fail { reason } => Some(("failure", reason.as_str())),
        Outcome::Skip { reason } => Some(("skipped", reason.as_str())),
    };
    write_case(xml, &scenario.name, scenario.duration_ms, remark)
}

/// `remark` is the name of an inner element, and its text.
fn write_case(
    xml: &mut Xml,
    name: &str,
    duration_ms: u64,
    remark: Option<(&str, &str)>,
) -> io::Result<()> {
    let (topic, rule) = name.split_once(": ").unwrap_or_default();
    let seconds = format!("{:.3}", duration_ms as f64 / 1000.0);
    let case = xml.create_element("testcase").with_attributes([
        ("classname", topic),
        ("name", rule),
        ("time", &seconds),
    ]);
    match remark {
        None => case.write_empty()?,
        Some((element, text)) => case.write_inner_content(|xml| {
            let message = ("message", text.lines().next().unwrap_or_default());
            xml.create_element(element)
                .with_attribute(message)
                .write_text_content(BytesText::new(text))
                .map(drop)
        })?,
    };
    Ok(())
}
