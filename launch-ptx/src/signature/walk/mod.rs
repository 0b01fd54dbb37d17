//! Builds the graph of a kernel, by walking its code and that of each call.

mod instruction;

use std::rc::Rc;

use foldhash::HashMap;

use super::graph::{Access, Direction, Frame, Given, Graph, Id, Node};
use super::reaching::{Reaching, Set, Write};
use super::uses::{INTEGER, Typing};
use crate::code::{Code, Op, Operand, Register, Space, Storage};

/// The work for one kernel, in instructions and in writes that are looked at.
const BUDGET: usize = 1 << 21;
/// What a call costs of that.
const FRAME: usize = 16;
const DEEPEST_CALL: usize = 64;

struct Walker<'c> {
    code: &'c Code,
    graph: Graph,
    /// For each mnemonic.
    typings: Vec<Typing>,
    /// For each function that has been called.
    reachings: Vec<Option<Rc<Reaching>>>,
    /// The address of each variable that is not on a stack.
    statics: Vec<Option<Id>>,
    /// The functions that are being walked.
    stack: Vec<usize>,
    spent: usize,
}

/// The state within one call of a function.
struct Call<'r> {
    frame: usize,
    reaching: &'r Reaching,
    first_register: u32,
    /// The node of that register. Those of the others follow, and then those of the numbered writes.
    first_node: Id,
    current: Set,
    /// The writes of the current block that are still to come.
    writes: &'r [Write],
    /// The addresses of its variables.
    locals: HashMap<usize, Id>,
}

/// `None` for a kernel that is too large.
pub(super) fn kernel(code: &Code) -> Option<Graph> {
    let mut walker = Walker {
        code,
        graph: Graph::default(),
        typings: code.mnemonics.iter().map(|mnemonic| Typing::of(mnemonic)).collect(),
        reachings: vec![None; code.functions.len()],
        statics: vec![None; code.variables.len()],
        stack: Vec::new(),
        spent: 0,
    };
    for (position, parameter) in code.functions[0].parameters.iter().enumerate() {
        let &Operand::Variable(at) = parameter else { return None };
        let (bytes, graph) = (code.variables[at].bytes?, &mut walker.graph);
        let value = graph.add(Node::Parameter(position));
        graph.parameters.push(Given {
            value,
            bytes,
            may_be_pointer: bytes == 8 && code.variables[at].element_size == 8,
        });
        let address = walker.object(code.variables[at].storage);
        walker.statics[at] = Some(address);
        walker.graph.accesses.push(Access {
            address,
            offset: 0,
            space: Space::Thread,
            bytes: bytes.try_into().ok()?,
            is_lane: false,
            direction: Direction::Store,
            value,
            frame: 0,
        });
    }
    walker.function(0, 0, &[], &[])?;
    Some(walker.graph)
}

impl Walker<'_> {
    /// Walks one call. Its `arguments` and `results` are values for registers, and addresses for variables.
    fn function(&mut self, position: usize, caller: usize, arguments: &[Id], results: &[Id]) -> Option<()> {
        let (code, function) = (self.code, &self.code.functions[position]);
        if self.reachings[position].is_none() {
            self.reachings[position] = Some(Rc::new(Reaching::of(code, function)?));
        }
        let reaching = self.reachings[position].clone()?;
        let mut call = Call {
            frame: self.graph.frames.len(),
            reaching: &reaching,
            first_register: function.registers.start,
            first_node: self.graph.nodes.len(),
            current: reaching.blocks[0].reaching.clone(),
            writes: &[],
            locals: HashMap::default(),
        };
        self.graph.frames.push(Frame { caller, guards: Vec::new() });
        let nodes = call.first_node + function.registers.len() + reaching.count;
        self.graph.nodes.resize_with(nodes, || Node::Choice(Vec::new()));
        self.graph.uses.resize(nodes, 0);
        self.spent += FRAME + function.instructions.len() + nodes - call.first_node;
        for (own, &passed) in function.parameters.iter().zip(arguments) {
            match *own {
                Operand::Variable(at) => _ = call.locals.insert(at, passed),
                Operand::Register(register) => self.graph.nodes[call.on_entry(register)] = Node::Copy(passed),
                _ => self.graph.lost.push(passed),
            }
        }
        for (own, &passed) in function.results.iter().zip(results) {
            if let Operand::Variable(at) = *own {
                call.locals.insert(at, passed);
            }
        }

        self.stack.push(position);
        for block in &reaching.blocks {
            call.current.clone_from(&block.reaching);
            call.writes = &block.writes;
            for instruction in &code.instructions[block.instructions.clone()] {
                if self.spent > BUDGET {
                    return None;
                }
                if let Some(guard) = instruction.guard {
                    let guard = self.read(&mut call, guard);
                    self.graph.frames[call.frame].guards.push(guard);
                }
                match &instruction.op {
                    Op::Call(callee, given) => self.call(&mut call, *callee, &instruction.operands, given)?,
                    Op::Return => self.give_back(&mut call, &function.results, results),
                    _ => self.instruction(&mut call, instruction),
                }
            }
        }
        self.stack.pop();
        Some(())
    }

    fn give_back(&mut self, call: &mut Call<'_>, own: &[Operand], results: &[Id]) {
        for (&own, &result) in own.iter().zip(results).filter(|(own, _)| matches!(own, Operand::Register(_))) {
            let value = self.read(call, own);
            if let Node::Choice(all) = &mut self.graph.nodes[result] {
                all.push(value);
            }
        }
    }

    fn call(&mut self, call: &mut Call<'_>, callee: usize, passed: &[Operand], given: &[Operand]) -> Option<()> {
        let arguments: Vec<_> = passed.iter().map(|&operand| self.read(call, operand)).collect();
        let result = |operand: &Operand| match *operand {
            Operand::Register(register) => call.write(register),
            other => self.read(call, other),
        };
        let results: Vec<_> = given.iter().map(result).collect();
        let function = &self.code.functions[callee];
        let are_alike = |ours: &[Operand], theirs: &[Operand]| {
            let is_variable = |operand: &Operand| matches!(operand, Operand::Variable(_));
            ours.iter().map(is_variable).eq(theirs.iter().map(is_variable))
        };
        let can_follow = are_alike(passed, &function.parameters) && are_alike(given, &function.results);
        if can_follow && self.stack.len() < DEEPEST_CALL && !self.stack.contains(&callee) {
            return self.function(callee, call.frame, &arguments, &results);
        }
        self.graph.has_gaps = true;
        for (_, &result) in given.iter().zip(&results).filter(|(given, _)| matches!(given, Operand::Register(_))) {
            self.graph.nodes[result] = Node::Opaque { is_wide: true };
        }
        Some(())
    }

    fn object(&mut self, storage: Storage) -> Id {
        self.graph.objects.push(storage);
        self.graph.add(Node::Object(self.graph.objects.len() - 1))
    }

    fn read(&mut self, call: &mut Call<'_>, operand: Operand) -> Id {
        match operand {
            Operand::Register(register) | Operand::Not(register) => self.register(call, register),
            Operand::Integer(bits) | Operand::Double(bits) => self.graph.add(Node::Constant(bits)),
            Operand::Single(bits) => self.graph.add(Node::Constant(bits.into())),
            Operand::Variable(at) => match (self.code.variables[at].storage, self.statics[at]) {
                (storage @ Storage::Stack(_), _) => *call.locals.entry(at).or_insert_with(|| self.object(storage)),
                (_, Some(address)) => address,
                (storage, None) => {
                    // All dynamic arrays start at one address.
                    let is_alias = |other: &usize| self.code.variables[*other].storage == Storage::DynamicShared;
                    let first = (0..self.statics.len()).find(is_alias).filter(|_| is_alias(&at)).unwrap_or(at);
                    let address = self.statics[first].unwrap_or_else(|| self.object(storage));
                    (self.statics[first], self.statics[at]) = (Some(address), Some(address));
                    address
                }
            },
            Operand::Special(_) => {
                let index = self.graph.add(Node::Opaque { is_wide: false });
                self.graph.uses[index] = INTEGER;
                index
            }
            Operand::Unknown => self.graph.add(Node::Opaque { is_wide: true }),
        }
    }

    fn register(&mut self, call: &Call<'_>, register: Register) -> Id {
        let at = (register.0 - call.first_register) as usize;
        let (mut number, end) = (call.reaching.numbers[at].start, call.reaching.numbers[at].end);
        if number == end {
            return call.first_node + at;
        }
        self.spent += (end - number) / 8;
        let mut all = Vec::new();
        while number < end {
            if call.current.has(number) {
                all.push(call.numbered(number));
            }
            number += 1;
        }
        if let [only] = all[..] { only } else { self.graph.add(Node::Choice(all)) }
    }
}

impl Call<'_> {
    #[inline(always)]
    fn numbered(&self, number: usize) -> Id {
        self.first_node + self.reaching.numbers.len() + number
    }

    fn on_entry(&self, register: Register) -> Id {
        let at = (register.0 - self.first_register) as usize;
        let numbers = &self.reaching.numbers[at];
        if numbers.start == numbers.end { self.first_node + at } else { self.numbered(numbers.start) }
    }

    /// The node for the next write, which is of `register`.
    fn write(&mut self, register: Register) -> Id {
        let at = (register.0 - self.first_register) as usize;
        let numbers = &self.reaching.numbers[at];
        let (true, [write, rest @ ..]) = (numbers.start < numbers.end, self.writes) else {
            return self.first_node + at;
        };
        self.current.apply(write);
        self.writes = rest;
        self.numbered(write.number)
    }
}
