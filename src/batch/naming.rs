//! The names of outputs: `-o` as a file, a folder or a template.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

use anyhow::Result;

use super::walk::Found;
use crate::decide;
use crate::diagnostics::usage;
use crate::job::{Place, numbered, place};
use crate::os::os_str;

/// What `-o` stands for.
#[derive(Debug)]
pub enum Naming {
    One(Place),
    Folder(PathBuf),
    Template(Template),
    /// Each input is its own output.
    InPlace,
}

impl Naming {
    /// With `many` inputs, a name that is not a media file's is a folder even if it does not exist yet.
    pub fn new(output: &Path, many: bool) -> Result<Naming> {
        let place = Place::output(output);
        if place == Place::Stdout {
            return Ok(Naming::One(place));
        }
        if output.is_dir() {
            return Ok(Naming::Folder(output.to_owned()));
        }
        if let Some(template) = Template::parse(output, many)? {
            return Ok(Naming::Template(template));
        }
        let extension = place.extension();
        let is_file = output.exists() || !extension.is_empty() && decide::is_media_extension(&extension);
        let is_folder = output.as_os_str().as_encoded_bytes().ends_with(b"/") || many && !is_file;
        Ok(if is_folder { Naming::Folder(output.to_owned()) } else { Naming::One(place) })
    }

    /// The folder that all outputs go below.
    pub fn root(&self) -> Option<&Path> {
        match self {
            Naming::One(_) | Naming::InPlace => None,
            Naming::Folder(folder) => Some(folder),
            Naming::Template(template) => Some(&template.root),
        }
    }

    /// The output for `input`. `extension` is that of `--format`.
    pub fn output(&self, input: &Found, extension: Option<&str>) -> Place {
        let name = Path::new(input.path.file_name().unwrap_or_default());
        match self {
            Naming::One(place) => place.clone(),
            Naming::InPlace => Place::Path(input.path.clone()),
            Naming::Folder(folder) => {
                let path = folder.join(input.subfolder().unwrap_or(Path::new(""))).join(name);
                Place::Path(extension.map(|extension| path.with_extension(extension)).unwrap_or(path))
            }
            Naming::Template(template) => {
                let folder = input.subfolder().or(input.path.parent()).unwrap_or(Path::new(""));
                Place::Path(template.fill(folder, name, extension))
            }
        }
    }
}

/// A path with `{dir}`, `{stem}` or `{ext}` in it.
#[derive(Debug)]
pub struct Template {
    parts: Vec<NamePart>,
    root: PathBuf,
}

#[derive(Debug)]
enum NamePart {
    Text(OsString),
    Dir,
    Stem,
    Ext,
}

impl Template {
    /// `None` if `text` is a plain name. Other words in braces are mistakes in a template, or if one is `expected`.
    pub fn parse(text: &Path, expected: bool) -> Result<Option<Template>> {
        let (mut parts, mut unknown) = (Vec::new(), None);
        let bytes = text.as_os_str().as_encoded_bytes();
        let literal = |bytes: &[u8]| NamePart::Text(os_str(bytes).to_owned());
        let (mut done, mut root) = (0, None);
        for open in (0..bytes.len()).filter(|&index| bytes[index] == b'{') {
            let close = open + 1 + bytes[open + 1..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
            let part = match bytes.get(open..=close) {
                Some(b"{dir}") => NamePart::Dir,
                Some(b"{stem}") => NamePart::Stem,
                Some(b"{ext}") => NamePart::Ext,
                // It is filled in as the frames come.
                Some(word) if word == numbered::MARK.as_bytes() => continue,
                Some(word @ [_, _, .., b'}']) => {
                    unknown = Some(word.escape_ascii());
                    continue;
                }
                _ => continue,
            };
            root = root.or_else(|| bytes[..open].iter().rposition(|&byte| byte == b'/').or(Some(0)));
            parts.extend([literal(&bytes[done..open]), part]);
            done = close + 1;
        }
        if let Some(word) = unknown.filter(|_| expected || root.is_some()) {
            return Err(usage!(
                "-o {} has {word}; a template knows {{stem}}, {{ext}}, {{dir}} and {{frame}}",
                place::shown(text)
            ));
        }
        parts.push(literal(&bytes[done..]));
        if root.is_some() && bytes.ends_with(b"/") {
            parts.extend([NamePart::Stem, literal(b"."), NamePart::Ext]);
        }
        Ok(root.map(|end| Template { parts, root: os_str(&bytes[..end]).into() }))
    }

    /// The path for the input `name` in `folder`. No part of `folder` leads upwards.
    pub fn fill(&self, folder: &Path, name: &Path, extension: Option<&str>) -> PathBuf {
        let folder: PathBuf = folder.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let extension = extension.map(OsStr::new).or(name.extension());
        let text = self.parts.iter().enumerate().map(|(index, part)| match part {
            NamePart::Text(text) if extension.is_none() && matches!(self.parts.get(index + 1), Some(NamePart::Ext)) => {
                text.as_encoded_bytes().strip_suffix(b".").filter(|_| index > 0).map_or(&**text, os_str)
            }
            NamePart::Text(text) => text,
            NamePart::Dir if folder.as_os_str().is_empty() => OsStr::new("."),
            NamePart::Dir => folder.as_os_str(),
            NamePart::Stem => name.file_stem().unwrap_or_default(),
            NamePart::Ext => extension.unwrap_or_default(),
        });
        Path::new(&text.collect::<OsString>()).components().collect()
    }
}
