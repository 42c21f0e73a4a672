use std::fmt;
use std::str::FromStr;

use fearless_simd::Level;
#[cfg(target_arch = "x86_64")]
use fearless_simd::x86::{Avx2, Avx512, Sse2};

use crate::Error;

/// Proof that the processor has an instruction set.
#[derive(Debug, Clone, Copy)]
pub enum Token {
    /// Four lanes.
    #[cfg(target_arch = "x86_64")]
    Sse2(Sse2),
    /// Eight lanes.
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    /// Sixteen lanes.
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
    /// The one level that other processors have.
    #[cfg(not(target_arch = "x86_64"))]
    Native(Level),
}

/// An instruction set that this processor has: `baseline`, `avx2`, `avx512` or `neon`.
///
/// ```
/// use sinew_core::SimdLevel;
///
/// assert_eq!("auto".parse::<SimdLevel>()?, SimdLevel::widest());
/// assert!("mmx".parse::<SimdLevel>().is_err());
/// # Ok::<(), sinew_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct SimdLevel(Token);

impl SimdLevel {
    /// Every level that this processor has, narrowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let best = Level::try_detect().unwrap_or(Level::baseline());
        #[cfg(target_arch = "x86_64")]
        let tokens =
            [best.as_sse2().map(Token::Sse2), best.as_avx2().map(Token::Avx2), best.as_avx512().map(Token::Avx512)];
        #[cfg(not(target_arch = "x86_64"))]
        let tokens = [Some(Token::Native(best))];
        tokens.into_iter().flatten().map(Self)
    }

    /// The level that every processor of this family has.
    pub fn baseline() -> Self {
        Self::available().next().expect("every processor has its family's baseline")
    }

    /// The fastest level that this processor has.
    pub fn widest() -> Self {
        Self::available().last().expect("every processor has its family's baseline")
    }

    /// The level's name, as `parse` takes it.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Token::Sse2(_) => "baseline",
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Token::Native(_) => "neon",
            #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
            Token::Native(_) => "baseline",
        }
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn token(self) -> Token {
        self.0
    }
}

impl Default for SimdLevel {
    fn default() -> Self {
        Self::widest()
    }
}

impl PartialEq for SimdLevel {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for SimdLevel {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "auto" => Ok(Self::widest()),
            "baseline" => Ok(Self::baseline()),
            _ => Self::available().find(|level| level.name() == name).ok_or_else(|| Error::SimdLevel {
                wanted: name.to_owned(),
                available: Self::available().map(Self::name).collect::<Vec<_>>().join(", "),
            }),
        }
    }
}

/// Runs an expression compiled for a [`SimdLevel`], with the level's token bound to a name.
#[cfg(target_arch = "x86_64")]
#[doc(hidden)]
#[macro_export]
macro_rules! dispatch {
    ($level:expr, $simd:ident => $body:expr) => {
        match $crate::SimdLevel::token($level) {
            $crate::lanes::Token::Sse2($simd) => $crate::lanes::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            ),
            $crate::lanes::Token::Avx2($simd) => $crate::lanes::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            ),
            $crate::lanes::Token::Avx512($simd) => $crate::lanes::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            ),
        }
    };
}

/// Runs an expression compiled for a [`SimdLevel`], with the level's token bound to a name.
#[cfg(not(target_arch = "x86_64"))]
#[doc(hidden)]
#[macro_export]
macro_rules! dispatch {
    ($level:expr, $simd:ident => $body:expr) => {{
        let $crate::lanes::Token::Native(level) = $crate::SimdLevel::token($level);
        $crate::lanes::fearless_simd::dispatch!(level, $simd => $body)
    }};
}
