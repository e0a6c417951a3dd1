//! Untrusted text in Markdown: no markup, link, image, mention or issue reference survives.

use crate::base::support::text::one_line;

pub fn plain(text: &str, limit: usize) -> String {
    let mut out = String::new();
    for c in one_line(text, limit).replace("://", ":\u{200b}//").replace("www.", "www\u{200b}.").chars() {
        match c {
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' => out += "&amp;",
            '@' | '#' => out.extend([c, '\u{200b}']),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' | '(' => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out
}

fn is_tame(text: &str) -> bool {
    text.len() <= 100 && text.chars().all(|c| c.is_alphanumeric() || "_-./ ".contains(c))
}

/// A name that people will copy or search for, unchanged where that is safe.
pub fn name(text: &str) -> String {
    if is_tame(text) { format!("`{text}`") } else { plain(text, 100) }
}

/// The same between HTML tags, where Markdown's escapes do not work.
pub fn name_in_html(text: &str) -> String {
    let escaped = one_line(text, 100).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<code>{}</code>", escaped.replace('@', "@\u{200b}"))
}

/// Lines of a diff, which nothing in them can close. Past `most_bytes`, the middle is left out.
pub fn diff_block(lines: &[String], most_bytes: usize) -> String {
    let fitting = |lines: &mut dyn Iterator<Item = &String>| {
        let mut bytes = 0;
        lines
            .take_while(|line| {
                bytes += line.len() + 1;
                bytes <= most_bytes / 2
            })
            .count()
    };
    let head = fitting(&mut lines.iter());
    let tail = lines.len() - fitting(&mut lines[head..].iter().rev());
    let gap = (head < tail).then(|| format!("  … {} more lines", tail - head));
    let kept: Vec<&str> = lines[..head].iter().chain(&gap).chain(&lines[tail..]).map(String::as_str).collect();
    let text =
        kept.join("\n").replace('@', "@\u{200b}").replace("``", "`\u{200b}`\u{200b}").replace("</", "<\u{200b}/");
    format!("```diff\n{text}\n```\n")
}
