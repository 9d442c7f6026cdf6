//! Many jobs in one process: finding the inputs, naming their outputs, and running several at once.

pub mod list;
pub mod naming;
mod schedule;
mod walk;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use naming::Naming;
pub use schedule::{Finished, Observer};
use walk::PassedOver;

use crate::decide::{is_image_extension, web};
use crate::diagnostics::{coded, usage};
use crate::job::{self, FilePair, Place, Settings, numbered, place};

/// One input's job.
#[derive(Debug)]
struct QueuedJob {
    files: FilePair,
    /// Why it is known to fail before it starts.
    fault: Option<String>,
}

/// The jobs of one run, in the order of their inputs.
#[derive(Debug)]
pub struct Batch {
    entries: Vec<QueuedJob>,
    /// Whether one file was named, and not a folder, a list or several.
    pub is_single: bool,
    pub passed_over: PassedOver,
}

impl Batch {
    /// Finds the jobs, and refuses the lot if an output would replace an input or another job's output.
    /// With `--in-place` there is no `output`.
    pub fn plan(inputs: &[PathBuf], list: Option<&Place>, output: Option<&Path>, settings: &Settings) -> Result<Batch> {
        let is_stdin = |input: &PathBuf| Place::input(input) == Place::Stdin;
        let is_one_file = list.is_none() && matches!(inputs, [one] if is_stdin(one) || !one.is_dir());
        let is_single = is_one_file || settings.sequence.is_some();
        let is_null = settings.options.output.is_null();
        let naming = match output {
            None => Naming::InPlace,
            Some(output) if is_null => Naming::One(Place::output(output)),
            Some(output) => Naming::new(output, !is_single)?,
        };
        let is_numbered = output.is_some_and(numbered::is_pattern);
        let mut passed_over = PassedOver::default();
        let entries = match (inputs.iter().any(is_stdin), &naming) {
            (_, Naming::One(output)) if let Some(rate) = settings.sequence => {
                let frames = [inputs, &list.map(list::read).transpose()?.unwrap_or_default()].concat();
                let files = FilePair::new(Place::Stdin, output.clone()).of_sequence(&frames, rate)?;
                vec![QueuedJob { files, fault: None }]
            }
            _ if settings.sequence.is_some() => {
                return Err(usage!("--sequence makes one video; name its file with -o, as in film.mp4"));
            }
            (false, _) => find(inputs, list, (&naming, is_numbered), settings, &mut passed_over)?,
            (true, Naming::InPlace) => {
                return Err(usage!("--in-place cannot replace standard input; name a file with -i"));
            }
            (true, _) if !is_single => return Err(usage!("-i - cannot be used with other inputs; run it on its own")),
            (true, Naming::One(output)) => {
                vec![QueuedJob { files: FilePair::new(Place::Stdin, output.clone()), fault: None }]
            }
            (true, _) => return Err(usage!("standard input has no name to give its output; name a file with -o")),
        };
        let batch = Batch { entries, is_single, passed_over };
        job::protect_inputs(batch.pairs(), list, settings)?;
        if batch.len() > 1 && !is_null {
            if let Naming::One(output) = naming {
                return Err(usage!(
                    "{} inputs cannot all go to {output}; give -o a folder, as in out/, or a template, as in \
                     'out/{{stem}}.{{ext}}'",
                    batch.len()
                ));
            }
            batch.refuse_shared_outputs()?;
        }
        Ok(batch)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    fn pairs(&self) -> impl Iterator<Item = &FilePair> + Clone {
        self.entries.iter().filter(|entry| entry.fault.is_none()).map(|entry| &entry.files)
    }

    fn refuse_shared_outputs(&self) -> Result<()> {
        let mut taken = HashMap::new();
        for FilePair { input, output, .. } in self.pairs() {
            // A name that leads nowhere fails its own job.
            let Some(Ok(real)) = output.path().map(place::resolve) else { continue };
            if let Some(first) = taken.insert(real, input) {
                if input == output {
                    return Err(usage!("{first} and {input} are one file, which would be padded twice; leave one out"));
                }
                return Err(usage!(
                    "{first} and {input} would both be written to {output}; leave one out, or tell them apart with a \
                     template such as 'out/{{dir}}/{{stem}}.{{ext}}'"
                ));
            }
        }
        Ok(())
    }
}

fn find(
    inputs: &[PathBuf],
    list: Option<&Place>,
    (naming, is_numbered): (&Naming, bool),
    settings: &Settings,
    passed_over: &mut PassedOver,
) -> Result<Vec<QueuedJob>> {
    let listed = list.map(list::read).transpose()?.unwrap_or_default();
    let asked = &settings.options.output;
    let extension = |input: &Path| {
        let is_video = !is_image_extension(&place::extension(input));
        asked.extension().or((asked.web && is_video).then(|| web::CONTAINER.to_owned()))
    };
    let entry = |found: walk::Found| QueuedJob {
        files: FilePair {
            output: naming.output(&found, extension(&found.path).as_deref()),
            input: Place::Path(found.path),
            makes_folders: naming.root().is_some(),
            is_numbered,
            sequence: None,
        },
        fault: found.fault,
    };
    let found = inputs.iter().chain(&listed).flat_map(|input| walk::expand(input, naming.root(), passed_over));
    let entries: Vec<_> = found.map(entry).collect();
    // An empty list is no mistake: it is what a worker gets when the others have taken every file.
    if entries.is_empty() && inputs.len() + listed.len() > 0 {
        let places: Vec<_> = inputs.iter().chain(&listed).map(|input| place::shown(input)).collect();
        let others = passed_over.words().map(|words| format!(", and {words}")).unwrap_or_default();
        return Err(coded!(
            NotMedia,
            "found no video or image in {}{others}; a folder's files are picked by their extensions",
            places.join(", ")
        ));
    }
    Ok(entries)
}
