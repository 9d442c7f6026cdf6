//! What stays on a terminal's screen.

/// The lines that are not blank once a terminal `columns` wide has been sent `output`.
pub fn screen(output: &[u8], columns: usize) -> Vec<String> {
    let mut lines = vec![vec![' '; columns]];
    // As in xterm, a full line wraps only when one more character comes. Until then `x` is `columns`.
    let (mut x, mut y) = (0, 0_usize);
    let text = String::from_utf8_lossy(output);
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if x == columns && !c.is_control() {
            (x, y) = (0, y + 1);
        }
        lines.resize(lines.len().max(y + 1), vec![' '; columns]);
        match c {
            '\r' => x = 0,
            '\n' => y += 1,
            '\x1b' => {
                let argument: String = std::iter::from_fn(|| chars.next_if(|c| !c.is_ascii_alphabetic())).collect();
                let count = argument.trim_start_matches('[').parse().unwrap_or(0);
                match (chars.next(), count) {
                    (Some('A'), _) => y = y.saturating_sub(count.max(1)),
                    (Some('B'), _) => y += count.max(1),
                    (Some('K'), 0) => lines[y][x.min(columns - 1)..].fill(' '),
                    (Some('K'), 2) => lines[y].fill(' '),
                    (Some('J'), 0) => {
                        lines[y][x.min(columns - 1)..].fill(' ');
                        lines.truncate(y + 1);
                    }
                    // Colours and modes move nothing, and the output may stop inside a sequence.
                    (Some('m' | 'h' | 'l') | None, _) => {}
                    (Some(other), _) => panic!("the tests do not know ESC {argument}{other}"),
                }
            }
            _ if c.is_control() => {}
            _ => (lines[y][x], x) = (c, x + 1),
        }
    }
    lines.iter().map(|line| String::from_iter(line).trim_end().to_owned()).filter(|line| !line.is_empty()).collect()
}
