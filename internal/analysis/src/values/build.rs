//! Builds the graph of a kernel, by walking its code and that of each call.

use std::rc::Rc;

use foldhash::HashMap;
use launch_ptx::ir::{Code, Direction, Op, Operand, Register, Space, Special, Storage};

use super::{Frame, Graph, Id, Move, Node, Object, Parameter};
use crate::calls::CallGraph;
use crate::constants::pruned_blocks;
use crate::reaching::{Definition, Definitions, Reaching};

/// The work for one kernel, in instructions and in writes that are looked at.
const BUDGET: usize = 1 << 21;
/// The part of that budget that a call costs.
const FRAME: usize = 16;

pub(super) struct Builder<'c> {
    pub(super) code: &'c Code,
    pub(super) graph: Graph,
    /// For each mnemonic, whether its result is its first operand as other lanes have it: `shfl` and `redux`.
    pub(super) moves_across_lanes: Vec<bool>,
    calls: CallGraph,
    /// For each function that has been called.
    reachings: Vec<Option<Rc<Reaching>>>,
    /// The address of each variable that is not on a stack.
    statics: Vec<Option<Id>>,
    spent: usize,
}

/// The state within one call of a function.
pub(super) struct Call<'r> {
    pub(super) frame: usize,
    reaching: &'r Reaching,
    first_register: u32,
    /// The node of that register. The nodes of the other registers follow, and then those of the numbered definitions.
    first_node: Id,
    current: Definitions,
    /// The definitions of the current block that are still to come.
    upcoming: &'r [Definition],
    /// The addresses of its variables.
    locals: HashMap<usize, Id>,
}

/// `None` for a kernel that is too large.
pub(super) fn kernel(code: &Code) -> Option<Graph> {
    let mut builder = Builder {
        code,
        graph: Graph::default(),
        moves_across_lanes: code
            .mnemonics
            .iter()
            .map(|own| own.starts_with("shfl") || own.starts_with("redux"))
            .collect(),
        calls: CallGraph::of(code),
        reachings: vec![None; code.functions.len()],
        statics: vec![None; code.variables.len()],
        spent: 0,
    };
    for (position, parameter) in code.functions[0].parameters.iter().enumerate() {
        let &Operand::Variable(at) = parameter else { return None };
        let (bytes, graph) = (code.variables[at].bytes?, &mut builder.graph);
        let value = graph.add(Node::Parameter(position));
        graph.parameters.push(Parameter {
            value,
            bytes,
            may_be_pointer: bytes == 8 && code.variables[at].element_size == 8,
        });
        let address = builder.object(at);
        builder.statics[at] = Some(address);
        builder.graph.moves.push(Move {
            address,
            offset: 0,
            space: Space::Param,
            bytes: bytes.try_into().ok()?,
            is_lane: false,
            direction: Direction::Write,
            value,
            frame: 0,
            is_of_slot: false,
        });
    }
    builder.function(0, 0, &[], &[])?;
    Some(builder.graph)
}

impl Builder<'_> {
    /// Walks one call. Its `arguments` and `results` are values for registers, and addresses for variables.
    fn function(&mut self, position: usize, caller: usize, arguments: &[Id], results: &[Id]) -> Option<()> {
        let (code, function) = (self.code, &self.code.functions[position]);
        if self.reachings[position].is_none() {
            self.reachings[position] = Some(Rc::new(Reaching::of(code, function, &pruned_blocks(code, function))?));
        }
        let reaching = self.reachings[position].clone()?;
        let mut call = Call {
            frame: self.graph.frames.len(),
            reaching: &reaching,
            first_register: function.registers.start,
            first_node: self.graph.nodes.len(),
            current: reaching.blocks[0].reaching.clone(),
            upcoming: &[],
            locals: HashMap::default(),
        };
        self.graph.frames.push(Frame { caller, predicates: Vec::new() });
        let nodes = call.first_node + function.registers.len() + reaching.count;
        self.graph.nodes.resize_with(nodes, || Node::Choice(Vec::new()));
        self.spent += FRAME + function.instructions.len() + nodes - call.first_node;
        for (own, &passed) in function.parameters.iter().zip(arguments) {
            match *own {
                Operand::Variable(at) => _ = call.locals.insert(at, passed),
                Operand::Register(register) => self.graph.nodes[call.on_entry(register)] = Node::Copy(passed),
                _ => self.graph.escaped.push(passed),
            }
        }
        for (own, &passed) in function.results.iter().zip(results) {
            if let Operand::Variable(at) = *own {
                call.locals.insert(at, passed);
            }
        }

        for block in &reaching.blocks {
            if !block.is_live {
                // The decoder ends each function with a return of its own, which is seldom reached.
                self.graph.has_dead_code |= block.instructions.start + 1 < function.instructions.end;
                continue;
            }
            call.current.clone_from(&block.reaching);
            call.upcoming = &block.definitions;
            for at in block.instructions.clone() {
                let instruction = &code.instructions[at];
                if self.spent > BUDGET {
                    return None;
                }
                if let Some(predicate) = instruction.predicate {
                    let predicate = self.read(&mut call, predicate);
                    self.graph.frames[call.frame].predicates.push(predicate);
                }
                match &instruction.op {
                    Op::Call(callee, given) if self.can_follow(at, *callee, given) => {
                        self.call(&mut call, *callee, &instruction.operands, given)?;
                    }
                    Op::Return => self.give_back(&mut call, &function.results, results),
                    _ => self.instruction(&mut call, at),
                }
            }
        }
        Some(())
    }

    /// Whether the call at this position is not recursive, and passes registers and variables where its callee has them.
    fn can_follow(&self, at: usize, callee: usize, given: &[Operand]) -> bool {
        let are_alike = |ours: &[Operand], theirs: &[Operand]| {
            let is_variable = |operand: &Operand| matches!(operand, Operand::Variable(_));
            ours.iter().map(is_variable).eq(theirs.iter().map(is_variable))
        };
        let (passed, function) = (&self.code.instructions[at].operands, &self.code.functions[callee]);
        self.calls.follows(at) && are_alike(passed, &function.parameters) && are_alike(given, &function.results)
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
        self.function(callee, call.frame, &arguments, &results)
    }

    fn object(&mut self, variable: usize) -> Id {
        self.graph.objects.push(Object { variable, storage: self.code.variables[variable].storage });
        self.graph.add(Node::Object(self.graph.objects.len() - 1))
    }

    pub(super) fn read(&mut self, call: &mut Call<'_>, operand: Operand) -> Id {
        match operand {
            Operand::Register(register) | Operand::Not(register) => self.register(call, register),
            Operand::Integer(bits) | Operand::Double(bits) => self.graph.add(Node::Constant(bits)),
            Operand::Single(bits) => self.graph.add(Node::Constant(bits.into())),
            Operand::Variable(at) => match (self.code.variables[at].storage, self.statics[at]) {
                (Storage::Stack(_), _) => *call.locals.entry(at).or_insert_with(|| self.object(at)),
                (_, Some(address)) => address,
                (_, None) => {
                    // All dynamic arrays start at one address.
                    let is_alias = |other: &usize| self.code.variables[*other].storage == Storage::DynamicShared;
                    let first = (0..self.statics.len()).find(is_alias).filter(|_| is_alias(&at)).unwrap_or(at);
                    let address = self.statics[first].unwrap_or_else(|| self.object(first));
                    (self.statics[first], self.statics[at]) = (Some(address), Some(address));
                    address
                }
            },
            Operand::Within(variable, offset) => {
                let start = self.read(call, Operand::Variable(variable));
                let offset = self.graph.add(Node::Constant(i64::from(offset).cast_unsigned()));
                self.graph.add(Node::Sum(start, offset))
            }
            Operand::Special(Special::Other | Special::ReservedShared)
            | Operand::Part(_)
            | Operand::Sink
            | Operand::Unknown => self.graph.add(Node::Opaque { is_wide: true }),
            Operand::Special(_) => self.graph.add(Node::Opaque { is_wide: false }),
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
    pub(super) fn write(&mut self, register: Register) -> Id {
        let at = (register.0 - self.first_register) as usize;
        let numbers = &self.reaching.numbers[at];
        let (true, [definition, rest @ ..]) = (numbers.start < numbers.end, self.upcoming) else {
            return self.first_node + at;
        };
        self.current.apply(definition);
        self.upcoming = rest;
        self.numbered(definition.number)
    }
}
