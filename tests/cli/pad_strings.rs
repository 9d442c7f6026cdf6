//! Seeded random `--pad` strings against FFmpeg's `pad`, byte for byte.

use fastrand::Rng;

use crate::support::Dir;

/// A string whose canvas holds a 64x48 picture, so that one run of FFmpeg can take them all.
fn spec(random: &mut Rng) -> String {
    let mut pick = |choices: &[&str]| {
        let choice = random.choice(choices).unwrap();
        choice.replace('N', &random.u32(0..40).to_string())
    };
    let width = pick(&["0", "iw+N", "in_w*1.N", "ceil((iw+N)/16)*16", r"max(iw\,N*3)", "oh*3/2+N", "iw+N*hsub"]);
    let height = pick(&["0", "ih+N", "in_h*1.N", "iw/a+N", r"if(gt(N\,20)\,ih*2\,ih+2)", "ih*dar+vsub"]);
    let x = pick(&["0", "N", "-1", "(ow-iw)/2", "out_w-in_w", "y", r"mod(N\,7)*sar"]);
    let y = pick(&["0", "N", "-N", "(oh-ih)/2", "oh-ih", "(out_h-ih)/3"]);
    let color = pick(&["black", "White", "red", "0x0000FF", "#00ff00", "navy", "ffff00"]);
    let aspect = pick(&["", "", "", ":aspect=16/9", ":aspect=1", ":aspect=0.75"]);
    match random.u8(0..4) {
        0 => format!("{width}:{height}:{x}:{y}:{color}{aspect}"),
        1 => format!("{width}:{height}:color={color}:y={y}{aspect}"),
        2 => format!("w={width}:h={height}:x={x}:y={y}:color={color}{aspect}"),
        _ => format!("x={x}:height={height}:width={width}{aspect}"),
    }
}

#[test]
fn random_strings_give_the_bytes_of_ffmpegs_pad() {
    let dir = Dir::new();
    dir.noise("in.y4m", (64, 48));
    let mut random = Rng::with_seed(2);
    let specs: Vec<String> = (0..40).map(|_| spec(&mut random)).collect();
    let outputs: Vec<_> = specs.iter().enumerate().map(|(n, spec)| format!("-vf pad={spec} {n}.y4m")).collect();
    dir.ffmpeg(&format!("-i in.y4m {}", outputs.join(" ")));
    // H.264 stores only even sizes, so the canvas goes to the chroma grid as FFmpeg's does.
    for (n, spec) in specs.iter().enumerate() {
        let prefix = ["", "pad=", "pad_opencl="][n % 3];
        dir.gpupad(&format!("-i in.y4m --pad={prefix}{spec} --lossless --backend cpu -o {n}.mp4")).ok();
    }
    let decodes: Vec<_> = (0..specs.len()).map(|n| format!("-i {n}.mp4 -map {n} ours{n}.y4m")).collect();
    dir.ffmpeg(&decodes.join(" "));
    for (n, spec) in specs.iter().enumerate() {
        assert_eq!(dir.read_y4m(&format!("ours{n}.y4m")), dir.read_y4m(&format!("{n}.y4m")), "{spec}");
    }
}
