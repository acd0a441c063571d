// SPDX-License-Identifier: BSD-3-Clause
//! One line of a seed: a bucket, or a line of an export.

use velocity_engine::{Amount, AmountError, Bucket, BucketContent, Dimensions, ExportLine, Limits};

use super::event::{dimensions, fields};
use super::head::parse_time;
use super::json::Raw;
use crate::problem::Problem;

const BUCKET_FIELDS: &[&str] = &["feature", "subject", "dimensions", "start", "value", "members"];

pub(crate) enum SeedLine<'a> {
    Bucket(Box<Bucket<'a>>),
    Exported(ExportLine),
}

pub(crate) fn parse_seed_line<'a>(text: &'a str, limits: &Limits) -> Result<SeedLine<'a>, Problem> {
    let first_name = text.split('"').nth(1).unwrap_or_default();
    if !ExportLine::KINDS.contains(&first_name) {
        return bucket(Raw::document(text), limits).map(Box::new).map(SeedLine::Bucket);
    }
    serde_json::from_str(text).map(SeedLine::Exported).map_err(|error| {
        Problem::invalid(first_name, format_args!("is not as an export writes it: {error}"))
    })
}

fn bucket<'a>(object: Raw<'a>, limits: &Limits) -> Result<Bucket<'a>, Problem> {
    let (mut feature, mut subject, mut start, mut content) = (None, None, None, None);
    let mut per = Dimensions::new();
    fields(object, "entry", BUCKET_FIELDS, |field, value| {
        match field {
            "feature" => feature = Some(value.string(field)?),
            "subject" => subject = Some(value.string(field)?),
            "dimensions" => dimensions(value, &mut per, limits)?,
            "start" => start = Some(parse_time(field, &value.scalar(field)?)?),
            _ if content.is_some() => return Err(Problem::invalid("value", "excludes 'members'")),
            "value" => content = Some(BucketContent::Total(total(&value.scalar(field)?)?)),
            _ => {
                let mut members = Vec::new();
                value.elements(field, |member| {
                    members.push(if member.is_null() {
                        "".into()
                    } else {
                        member.scalar(field)?
                    });
                    Ok(())
                })?;
                content = Some(BucketContent::Members(members));
            }
        }
        Ok(())
    })?;
    let required = |field| move || Problem::invalid(field, "is required");
    Ok(Bucket {
        feature: feature.ok_or_else(required("feature"))?,
        subject: subject.ok_or_else(required("subject"))?,
        dimensions: per,
        start: start.ok_or_else(required("start"))?,
        content: content.ok_or_else(|| Problem::invalid("value", "or 'members' is required"))?,
    })
}

/// A total is written as an amount is, but may be larger. The engine holds it to its bound.
fn total(text: &str) -> Result<i128, Problem> {
    match text.parse::<Amount>() {
        Ok(_) | Err(AmountError::TooManyDigits) => Ok(text.parse().unwrap_or(i128::MAX)),
        Err(error) => Err(Problem::invalid("value", error)),
    }
}
