use fastrand::Rng;

use super::*;
use crate::pad::avutil;

const VALUES: Variables = Variables {
    iw: 1920.0,
    ih: 1080.0,
    id: 1.0,
    ow: 2020.5,
    oh: f64::NAN,
    od: 1.0,
    x: -7.0,
    y: 0.0,
    sar: 1.25,
    hsub: 2.0,
    vsub: 1.0,
};

fn ours(text: &str) -> Result<f64> {
    text.parse::<Expr>()?.eval(&VALUES)
}

fn ffmpeg(text: &str) -> Option<f64> {
    // FFmpeg knows the constants, whose names are in capitals, by itself.
    let variables = VARIABLES.iter().filter(|(name, _)| name.to_lowercase() == *name);
    avutil::evaluate(text, &variables.map(|(name, get)| (*name, get(&VALUES))).collect::<Vec<_>>())
}

/// Checks that a value of ours is FFmpeg's, and says whether we gave one.
fn agrees(text: &str) -> bool {
    let Ok(value) = ours(text) else { return false };
    let expected = ffmpeg(text).unwrap_or_else(|| panic!("FFmpeg refuses '{text}', we give {value}"));
    assert!(value == expected || (value.is_nan() && expected.is_nan()), "'{text}': {value}, FFmpeg {expected}");
    true
}

fn random(rng: &mut Rng, depth: usize) -> String {
    const NUMBERS: &[&str] = &[
        "0", "1", "2", "3", "7", ".5", "2.", "1e2", "0x1F", "1k", "2Ki", "1B", "3dB", "5m", "inf", "nan", "1 0", "-0",
    ];
    let inner = |rng: &mut Rng| random(rng, depth - 1);
    match rng.usize(..if depth == 0 { 2 } else { 8 }) {
        0 => rng.choice(NUMBERS).unwrap().to_string(),
        1 => rng.choice(VARIABLES).unwrap().0.to_string(),
        2 => format!("({}{})", rng.choice(["", "-", "+"]).unwrap(), inner(rng)),
        3..=5 => {
            format!("{}{}{}", inner(rng), rng.choice(["+", " - ", "*", "/", "^", ";", "*-", "^-"]).unwrap(), inner(rng))
        }
        _ => {
            let function = rng.choice(functions::FUNCTIONS).unwrap();
            let arguments: Vec<_> = (0..rng.usize(function.arity())).map(|_| inner(rng)).collect();
            format!("{}({})", function.name, arguments.join(","))
        }
    }
}

#[test]
fn random_expressions_give_ffmpegs_value() {
    let mut rng = Rng::with_seed(1);
    let evaluated = (0..20_000).filter(|_| agrees(&random(&mut rng, 4))).count();
    assert!(evaluated > 17_000, "only {evaluated} were evaluated");
}

#[test]
fn mutated_expressions_give_ffmpegs_value_or_a_refusal() {
    let mut rng = Rng::with_seed(2);
    let mut evaluated = 0;
    for _ in 0..20_000 {
        let mut text: Vec<char> = random(&mut rng, 3).chars().collect();
        let at = rng.usize(..text.len());
        let other = rng.choice("()+-*/^,;. 09eExiBd%é\0\n_".chars().collect::<Vec<_>>()).unwrap();
        match rng.usize(..3) {
            0 => drop(text.remove(at)),
            1 => text.insert(at, other),
            _ => text[at] = other,
        }
        evaluated += usize::from(agrees(&text.iter().collect::<String>()));
    }
    assert!(evaluated > 1000, "only {evaluated} were evaluated");
}

#[test]
fn ffmpeg_wins_where_meval_differs() {
    let cases =
        [("2^3^2", 64.0), ("2^-1^2", 0.25), ("-2^2", -4.0), ("mod(-7,3)", 2.0), ("if(0,2)", 0.0), ("if(nan,2)", 2.0)];
    let more = [("1/-0", f64::INFINITY), ("st(0,4);ld(0)*2", 8.0), ("1 2", 12.0), ("1Ki", 1024.0), ("-20dB", 0.1)];
    for (text, value) in cases.into_iter().chain(more) {
        let found = ours(text).unwrap();
        assert!(agrees(text) && (found == value || (found - value).abs() < 1e-12), "{text} gave {found}");
    }
}

#[test]
fn refusals_name_the_cause_and_point_at_the_place() {
    let refusal = |text: &str| ours(text).unwrap_err().to_string();
    assert_eq!(refusal("iw + * 2"), "expected a number, a name or (\n  iw + * 2\n       ^");
    assert!(refusal("width").contains("in_w iw in_h ih"));
    assert!(refusal("ln(2)").contains("log"));
    assert!(refusal("iw%2").contains("mod(a,b)"));
    assert!(refusal("while(0,1)").contains("while()"));
    assert!(refusal("if(1,st(0,1))").contains("st()"));
    assert!(refusal("   ").contains("expected"));
    assert!(refusal(&format!("{}1{}", "(".repeat(500), ")".repeat(500))).contains("99 deep"));
    assert!(refusal(&"1+".repeat(5000)).contains("limit"));
    assert_eq!(ours(&format!("{}1", "1+".repeat(2000))).unwrap(), 2001.0);
}
