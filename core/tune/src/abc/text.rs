//! Text in fields: comments, escapes and accents (ABC 2.1, section 8.2).

/// Each mnemonic's sign, the letters that take it, and what they become.
const ACCENTS: [(char, &str, &str); 9] = [
    ('`', "AEIOUaeiou", "ÀÈÌÒÙàèìòù"),
    ('\'', "AEIOUYaeiouy", "ÁÉÍÓÚÝáéíóúý"),
    ('^', "AEIOUaeiou", "ÂÊÎÔÛâêîôû"),
    ('~', "ANOano", "ÃÑÕãñõ"),
    ('"', "AEIOUaeiouy", "ÄËÏÖÜäëïöüÿ"),
    ('c', "Cc", "Çç"),
    ('/', "Oo", "Øø"),
    ('a', "ae", "åæ"),
    ('A', "AE", "ÅÆ"),
];

pub(super) fn strip_comment(line: &str) -> &str {
    let mut escaped = false;
    for (at, c) in line.char_indices() {
        if c == '%' && !escaped {
            return &line[..at];
        }
        escaped = c == '\\' && !escaped;
    }
    line
}

pub(super) fn unescape(text: &str) -> String {
    let mut plain = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        let (character, used) = escaped_character(after).unwrap_or(('\\', 0));
        plain.push_str(before);
        plain.push(character);
        rest = &after[used..];
    }
    plain + rest
}

/// What the text after a backslash stands for, and how many bytes say so.
fn escaped_character(text: &str) -> Option<(char, usize)> {
    let mut chars = text.chars();
    match chars.next()? {
        literal @ ('\\' | '%' | '&') => Some((literal, 1)),
        's' if text.starts_with("ss") => Some(('ß', 2)),
        'u' => Some((char::from_u32(u32::from_str_radix(text.get(1..5)?, 16).ok()?)?, 5)),
        sign => {
            let (_, letters, accented) = ACCENTS.iter().find(|(own, ..)| *own == sign)?;
            Some((accented.chars().nth(letters.find(chars.next()?)?)?, 2))
        }
    }
}

/// Text made safe for one line of a field.
pub(super) fn escape(text: &str) -> String {
    let one_line =
        text.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " ");
    one_line.trim().replace('\\', "\\\\").replace('%', "\\%")
}
