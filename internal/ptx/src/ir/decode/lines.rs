//! Tells from `.loc` directives which line of the source each instruction comes from.

use foldhash::HashMap;

use crate::error::Fault;
use crate::ir::Line;
use crate::text::lexer::Lexer;

/// The number of a file, a line and a column.
type Place = [Option<u64>; 3];

pub(super) struct Lines<'a> {
    /// By the number of their `.file`.
    names: &'a HashMap<u64, String>,
    /// Where each of those is among the files of the code.
    positions: HashMap<u64, usize>,
    /// What each place stood for last, for those that are inlined there.
    earlier: HashMap<Place, Option<Line>>,
    pub(super) current: Option<Line>,
}

impl<'a> Lines<'a> {
    pub(super) fn new(names: &'a HashMap<u64, String>) -> Self {
        Self { names, positions: HashMap::default(), earlier: HashMap::default(), current: None }
    }

    /// Reads the rest of `.loc 1 20 5, function_name LABEL, inlined_at 1 30 9`, which has no `;`.
    pub(super) fn read(&mut self, lexer: &mut Lexer<'_>, files: &mut Vec<String>) -> Result<(), Fault> {
        let place = read_place(lexer)?;
        self.current = self.line(place, files);
        while lexer.eat(b',')? {
            if lexer.name()? == Some(b"inlined_at") {
                let caller = read_place(lexer)?;
                if self.current.is_none_or(|line| line.is_in_toolkit) {
                    self.current = self.earlier.get(&caller).copied().unwrap_or_else(|| self.line(caller, files));
                }
            } else {
                lexer.next()?;
                if lexer.eat(b'+')? {
                    lexer.integer()?;
                }
            }
        }
        self.earlier.insert(place, self.current);
        Ok(())
    }

    fn line(&mut self, [file, number, _]: Place, files: &mut Vec<String>) -> Option<Line> {
        let (name, number) = (self.names.get(&file?)?, u32::try_from(number?).ok().filter(|&number| number > 0)?);
        let file = *self.positions.entry(file?).or_insert_with(|| {
            files.push(name.clone());
            files.len() - 1
        });
        let last = name.rsplit(['/', '\\']).next()?;
        let is_in_toolkit =
            name.contains("/targets/") || last.ends_with(".hpp") || (last.starts_with("cuda_") && last.ends_with(".h"));
        Some(Line { file, number, is_in_toolkit })
    }
}

fn read_place(lexer: &mut Lexer<'_>) -> Result<Place, Fault> {
    Ok([lexer.integer()?, lexer.integer()?, lexer.integer()?])
}
