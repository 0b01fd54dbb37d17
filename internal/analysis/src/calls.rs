//! The call graph: which calls an analysis can follow, and in which order to visit the functions.

use launch_ptx::ir::{Code, Op};

/// Calls nest no deeper, which bounds the stack that following them takes.
pub const MOST_NESTED: usize = 64;

/// The calls of a kernel. Those that are followed form no cycle.
pub struct CallGraph {
    /// The functions that followed calls reach, each after all that it calls. The kernel is last.
    pub callees_first: Vec<usize>,
    /// The positions of the calls that are recursive or nested too deep, in order.
    pub unfollowed: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    Waiting,
    Running,
    /// With how deep its own calls nest.
    Done(usize),
}

impl CallGraph {
    /// The call graph of `code`.
    pub fn of(code: &Code) -> Self {
        let mut graph = Self { callees_first: Vec::new(), unfollowed: Vec::new() };
        graph.visit(code, 0, &mut vec![Visit::Waiting; code.functions.len()], 0);
        graph.unfollowed.sort_unstable();
        graph
    }

    /// Whether the call at this position of the instructions can be followed.
    pub fn follows(&self, call: usize) -> bool {
        self.unfollowed.binary_search(&call).is_err()
    }

    fn visit(&mut self, code: &Code, function: usize, visits: &mut [Visit], depth: usize) {
        let mut height = 0;
        visits[function] = Visit::Running;
        for at in code.functions[function].instructions.clone() {
            let Op::Call(callee, _) = code.instructions[at].op else { continue };
            if visits[callee] == Visit::Waiting && depth < MOST_NESTED {
                self.visit(code, callee, visits, depth + 1);
            }
            match visits[callee] {
                Visit::Done(below) if depth + below < MOST_NESTED => height = height.max(below + 1),
                _ => self.unfollowed.push(at),
            }
        }
        visits[function] = Visit::Done(height);
        self.callees_first.push(function);
    }
}
