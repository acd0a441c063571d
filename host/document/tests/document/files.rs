// SPDX-License-Identifier: BSD-3-Clause
use std::fs;
use std::os::unix::fs::symlink;

use velocity_document::{FileError, read_file};

#[test]
fn a_config_map_is_read_through_its_links_and_from_next_door() {
    let root = tempfile::tempdir().unwrap();
    let path = |relative: &str| root.path().join(relative);
    fs::create_dir_all(path("mount/..2027_01_02")).unwrap();
    fs::create_dir(path("other")).unwrap();
    fs::write(path("mount/..2027_01_02/acme.yaml"), "features: []").unwrap();
    symlink("..2027_01_02", path("mount/..data")).unwrap();
    symlink("..data/acme.yaml", path("mount/acme.yaml")).unwrap();
    symlink(path("mount/acme.yaml"), path("other/absolute.yaml")).unwrap();

    for relative in ["mount/acme.yaml", "other/../mount/acme.yaml", "other/absolute.yaml"] {
        assert_eq!(read_file(&path(relative), 12).unwrap(), b"features: []");
    }
    let too_large = read_file(&path("mount/acme.yaml"), 11);
    assert!(matches!(too_large, Err(FileError::TooLarge { limit_bytes: 11, .. })));
}

#[test]
fn a_missing_file_is_named() {
    let root = tempfile::tempdir().unwrap();
    let message = read_file(&root.path().join("absent.yaml"), 10).unwrap_err().to_string();
    assert!(message.contains("absent.yaml: No such file"), "{message}");
}
