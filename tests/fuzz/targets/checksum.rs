//! Without this, the checksum would turn away every change to what was learned or solved.

use std::collections::BTreeMap;

use serde_json::Value;

/// `parts` are the keys that the checksum covers.
pub fn refreshed(text: &str, parts: &[&str]) -> Option<String> {
    let mut file: Value = serde_json::from_str(text).ok()?;
    let mut hasher = crc32fast::Hasher::new();
    for part in parts {
        for (name, numbers) in file[part].as_object()?.iter().collect::<BTreeMap<_, _>>() {
            hasher.update(format!("{name}={}\n", numbers.as_str()?).as_bytes());
        }
    }
    file["checksum"] = hasher.finalize().into();
    Some(file.to_string())
}
