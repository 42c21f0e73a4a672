//! OSC 1.0's address patterns. A sender chooses them, so the time must be in proportion to their length.

/// Whether a pattern with `?`, `*`, `[a-z]`, `[!a-z]` and `{one,two}` takes in one of our addresses.
pub(super) fn matches(pattern: &str, address: &str) -> bool {
    let (mut rest, address) = (pattern, address.as_bytes());
    // A bit for each length of the address that the pattern so far can cover.
    let mut covered = 1_u64;
    let after = |covered: u64, fits: &dyn Fn(u8) -> bool| {
        let lengths = address.iter().enumerate().filter(|&(length, &byte)| covered >> length & 1 == 1 && fits(byte));
        lengths.fold(0, |all, (length, _)| all | 2 << length)
    };
    while let Some(first) = rest.chars().next().filter(|_| covered != 0) {
        let (inside, tail) = match first {
            '[' | '{' => rest[1..].split_once(if first == '[' { ']' } else { '}' }).unwrap_or(("/", "/")),
            _ => ("", &rest[first.len_utf8()..]),
        };
        rest = tail;
        covered = match first {
            '?' => after(covered, &|byte| byte != b'/'),
            '*' => (0..address.len())
                .fold(covered, |all, at| all | (all >> at & u64::from(address[at] != b'/')) << (at + 1)),
            '[' => {
                let set = inside.strip_prefix('!').unwrap_or(inside).as_bytes();
                let spans =
                    |byte| set.array_windows().any(|&[low, dash, high]| dash == b'-' && (low..=high).contains(&byte));
                after(covered, &|byte| byte != b'/' && (set.contains(&byte) || spans(byte)) != inside.starts_with('!'))
            }
            '{' => {
                let word = |word: &str| word.bytes().fold(covered, |all, letter| after(all, &|byte| byte == letter));
                inside.split(',').map(word).fold(0, |all, lengths| all | lengths)
            }
            letter => after(covered, &|byte| char::from(byte) == letter),
        };
    }
    covered >> address.len() & 1 == 1
}

#[test]
fn patterns_follow_the_specification() {
    let address = "/VMC/Ext/Bone/Pos";
    for pattern in ["/VMC/*/B*e/P?s", "/*/*/*/*", "/VMC/Ext/{Root,Bone}/Pos", "/VMC/Ext/[A-C]one/[!a-z]os*"] {
        assert!(matches(pattern, address), "{pattern}");
    }
    let endless = format!("/{}x/*/*/*", "*".repeat(9000));
    for pattern in
        ["/VMC/*", "/VMC?Ext/Bone/Pos", "/VMC/Ext/[!B]one/Pos", "/VMC/Ext/{Root}/Pos", "/VMC/Ext/[B", &endless]
    {
        assert!(!matches(pattern, address), "{pattern}");
    }
}
