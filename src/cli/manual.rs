//! What the command says about itself: help, the man page, completions and devices.

use std::io::{self, Write};

use anyhow::Result;
use clap::Command;
use clap_complete::Shell;

use crate::backend::opencl;

#[rustfmt::skip]
const EXAMPLES: &[(&str, &str)] = &[
    ("100 more pixels on the right", "gpupad -i in.mp4 -w iw+100 -o out.mp4"),
    ("Old bars off, and upright for the web with blurred sides", "gpupad -i phone.mov --trim --fit 1080x1920 --fill blur --web -o site.mp4"),
    ("A white frame on each photo of a folder", "gpupad -i photos/ --margin 5% -c white -o framed/"),
    ("Black bars up to 16:9, with no scaling", "gpupad -i master.mov -a 16:9 --anchor center --snap -o wide.mov"),
    ("Photos, with each one's place as JSON", "gpupad -i images/ --fit 640x640 --exact --json -o boxed/images/"),
    ("Their masks, with 255 in the border", "gpupad -i masks/ --fit 640x640 --mask -c value:255 -o boxed/masks/"),
];

const EXPRESSIONS: &str = "EXPR is in FFmpeg's expression language, as in (ow-iw)/2 or max(iw,ih). iw and ih are the \
    picture's size, ow and oh the canvas's, x and y its place, a is iw/ih, sar and dar are the pixel and display \
    shapes, hsub and vsub the chroma subsampling, and id and od a volume's slices.";

const EXIT_CODES: &[(&str, &str)] = &[
    ("0", "done"),
    ("1", "a job failed, and its output path is as it was"),
    ("2", "a bad flag, expression, colour or canvas"),
    ("3", "written, but the input was cut short or damaged"),
    ("130, 143", "stopped by SIGINT or SIGTERM, leaving no partial file"),
];

/// Lays out `--help`.
pub fn with_help(command: Command) -> Command {
    let style = *command.get_styles().get_header();
    let heading = |text: &str| format!("{style}{text}:{style:#}");
    let examples: String = EXAMPLES.iter().map(|(what, line)| format!("  # {what}\n  {line}\n")).collect();
    let codes: String = EXIT_CODES.iter().map(|(code, meaning)| format!("\n  {code:8}  {meaning}")).collect();
    command
        .max_term_width(80)
        .help_template(format!(
            "{{about}}\n\n{}\n{examples}\n{{usage-heading}} {{usage}}\n\n{{all-args}}{{after-help}}",
            heading("Examples")
        ))
        .after_help(format!("{EXPRESSIONS}\n\n{}{codes}", heading("Exit codes")))
}

pub fn man_page(command: Command) -> io::Result<Vec<u8>> {
    let source = format!("gpupad {}", env!("CARGO_PKG_VERSION"));
    let (man, mut page) = (clap_mangen::Man::new(command).title("GPUPAD").source(source), Vec::new());
    let roff = |text: &str| text.replace('-', r"\-").replace('\'', r"\(aq");
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    writeln!(page, ".SH SYNOPSIS\n{}", roff(r"\fBgpupad -i\fR \fIINPUT\fR... [\fIOPTIONS\fR] \fB-o\fR \fIOUTPUT\fR"))?;
    man.render_description_section(&mut page)?;
    writeln!(page, ".SH EXAMPLES")?;
    for (what, line) in EXAMPLES {
        writeln!(page, ".TP 4\n{}:\n.nf\n\\fB{}\\fR\n.fi", roff(what), roff(line))?;
    }
    man.render_options_section(&mut page)?;
    writeln!(page, ".SH EXPRESSIONS\n{}\n.SH \"EXIT STATUS\"", roff(EXPRESSIONS))?;
    for (code, meaning) in EXIT_CODES {
        writeln!(page, ".TP\n{code}\n{meaning}")?;
    }
    writeln!(
        page,
        ".SH \"SEE ALSO\"\n.BR ffmpeg (1),\n.BR clinfo (1)\n.PP\nPackages have the full manual in share/doc/gpupad."
    )?;
    Ok(page)
}

pub fn completions(mut command: Command, shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "gpupad", &mut script);
    script
}

/// A line for each OpenCL device, starting with its number for `--device`.
pub fn devices() -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    for (number, device) in opencl::devices()?.iter().enumerate() {
        let images = if device.has_images { "images" } else { "no images" };
        writeln!(lines, "{number}: {} ({}, {images}) on {}", device.name, device.kind(), device.platform)?;
    }
    Ok(lines)
}
