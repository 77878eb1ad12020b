//! The nodes and edges. Printing IR costs far more than building them, so a node holds a row and no text.

use irgym_plugin::{ControlFlow, Groups, Lists, Module, decode, ir};

/// What a node stands for. The numbers are rows of `values`.
#[derive(Clone, Copy)]
pub enum Subject {
    /// Whatever calls into the module.
    External,
    /// The body of a function that is only declared.
    Declaration,
    Instruction(u32),
    /// One use of an instruction's result: each has a node of its own.
    Result(u32),
    Argument(u32),
    Constant(u32),
}

impl Subject {
    /// ProGraML's node type: instruction, variable or constant.
    pub fn number(self) -> u32 {
        match self {
            Self::External | Self::Declaration | Self::Instruction(_) => 0,
            Self::Result(_) | Self::Argument(_) => 1,
            Self::Constant(_) => 2,
        }
    }
}

pub struct Node {
    pub subject: Subject,
    pub function: u32,
    pub block: u32,
}

#[derive(Clone, Copy)]
pub enum Flow {
    Control = 0,
    Data = 1,
    Call = 2,
}

pub struct Edge {
    pub flow: Flow,
    /// Which operand a data edge into an instruction is, or which successor a control edge goes to. Otherwise 0.
    pub position: u32,
    pub source: u32,
    pub target: u32,
}

/// Nodes and edges are in CompilerGym's order, where it has one: it lists arguments and constants by address.
#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

const EXTERNAL: u32 = 0;

impl Graph {
    pub fn of(module: &Module) -> Self {
        let flow = module.control_flow();
        let uses = Uses::of(module);
        let mut builder = Builder { node_of: vec![None; uses.roles.len()], ..Builder::default() };
        builder.graph.nodes.reserve(flow.blocks.rows() + uses.operands.all().len());
        builder.graph.edges.reserve(flow.blocks.rows() + 2 * uses.operands.all().len());

        builder.node(Subject::External, 0, 0);
        let bodies: Vec<Body> = (0..flow.functions.count()).map(|row| builder.function(&flow, &uses, row)).collect();
        for body in &bodies {
            builder.call(EXTERNAL, body);
        }
        // CompilerGym gives an `invoke` no call edges.
        let call = module.opcode("call");
        for (row, callee) in ir::calls::instructions().into_iter().zip(ir::calls::callees()) {
            if let Some(callee) = callee.filter(|_| Some(uses.opcodes[row as usize]) == call) {
                builder.call(builder.instruction(row as usize), &bodies[callee as usize]);
            }
        }
        for used in std::mem::take(&mut builder.constants) {
            builder.shared(used, Subject::Constant(used.value), 0, flow.blocks.count());
        }
        builder.graph
    }
}

/// What an operand becomes.
#[derive(Clone, Copy)]
enum Role {
    Result,
    Argument,
    Constant,
    /// Blocks, functions, metadata and inline assembly have no data node.
    Nothing,
}

/// The values that each instruction uses.
struct Uses {
    opcodes: Vec<u8>,
    switch: Option<u8>,
    operands: Lists,
    immediates: Lists,
    roles: Vec<Role>,
}

impl Uses {
    fn of(module: &Module) -> Self {
        let names = ir::values::kind_names();
        let constants: Vec<_> = names.iter().zip(ir::values::constant_kinds()).filter(|pair| pair.1).collect();
        let roles = decode(&ir::values::kinds(), &names, |kind| match kind {
            "instruction" => Role::Result,
            "argument" => Role::Argument,
            "function" => Role::Nothing,
            _ if constants.iter().any(|(name, _)| *name == kind) => Role::Constant,
            _ => Role::Nothing,
        });
        let (operands, immediates) = (module.operands(), module.immediates());
        Self { opcodes: ir::instructions::opcodes(), switch: module.opcode("switch"), operands, immediates, roles }
    }

    /// Each value with its position. Immediates have the positions that they had as operands in LLVM 10,
    /// where a case's value came before its block.
    fn by(&self, row: usize) -> impl Iterator<Item = (u32, u32)> {
        let operands = self.operands.of(row).iter().copied().zip(0..);
        let stride = if Some(self.opcodes[row]) == self.switch { 2 } else { 1 };
        operands.chain(self.immediates.of(row).iter().copied().zip((2..).step_by(stride)))
    }
}

/// A value that goes into a node.
#[derive(Clone, Copy)]
struct Use {
    value: u32,
    node: u32,
    position: u32,
}

/// The nodes at which a function is entered and left.
struct Body {
    entry: u32,
    exits: Vec<u32>,
}

#[derive(Default)]
struct Builder {
    graph: Graph,
    /// The node of each instruction, argument and constant that has one yet.
    node_of: Vec<Option<u32>>,
    constants: Vec<Use>,
}

impl Builder {
    fn function(&mut self, flow: &ControlFlow, uses: &Uses, function: usize) -> Body {
        let blocks = flow.functions.of(function);
        if blocks.is_empty() {
            let node = self.node(Subject::Declaration, function, 0);
            return Body { entry: node, exits: vec![node] };
        }

        let (mut results, mut arguments) = (Vec::new(), Vec::new());
        for block in blocks.clone() {
            let mut previous = None;
            for row in flow.blocks.of(block) {
                let node = self.node(Subject::Instruction(row as u32), function, block);
                self.node_of[row] = Some(node);
                if let Some(previous) = previous.replace(node) {
                    self.edge(Flow::Control, 0, previous, node);
                }
                for (value, position) in uses.by(row) {
                    match uses.roles[value as usize] {
                        Role::Result => {
                            let variable = self.node(Subject::Result(value), function, block);
                            self.edge(Flow::Data, position, variable, node);
                            results.push((value, variable));
                        }
                        Role::Argument => arguments.push(Use { value, node, position }),
                        Role::Constant => self.constants.push(Use { value, node, position }),
                        Role::Nothing => {}
                    }
                }
            }
        }
        for used in arguments {
            self.shared(used, Subject::Argument(used.value), function, blocks.end);
        }
        // A use may come before its definition, so these wait until every instruction has a node.
        for (value, variable) in results {
            self.edge(Flow::Data, 0, self.instruction(value as usize), variable);
        }

        let mut exits = Vec::new();
        for block in flow.reachable(function) {
            let terminator = self.instruction(flow.blocks.of(block).end - 1);
            let successors = flow.successors.of(block);
            for (&next, position) in successors.iter().zip(0..) {
                self.edge(Flow::Control, position, terminator, self.first(&flow.blocks, next as usize));
            }
            exits.extend(successors.is_empty().then_some(terminator));
        }
        Body { entry: self.first(&flow.blocks, blocks.start), exits }
    }

    fn call(&mut self, site: u32, callee: &Body) {
        self.edge(Flow::Call, 0, site, callee.entry);
        for &exit in &callee.exits {
            self.edge(Flow::Call, 0, exit, site);
        }
    }

    /// Joins a use to the one node that its value has, which the first use makes.
    fn shared(&mut self, used: Use, subject: Subject, function: usize, block: usize) {
        let source = self.node_of[used.value as usize].unwrap_or_else(|| self.node(subject, function, block));
        self.node_of[used.value as usize] = Some(source);
        self.edge(Flow::Data, used.position, source, used.node);
    }

    fn instruction(&self, row: usize) -> u32 {
        self.node_of[row].expect("a function's instructions get their nodes before their edges")
    }

    fn first(&self, blocks: &Groups, block: usize) -> u32 {
        self.instruction(blocks.of(block).start)
    }

    fn node(&mut self, subject: Subject, function: usize, block: usize) -> u32 {
        self.graph.nodes.push(Node { subject, function: function as u32, block: block as u32 });
        self.graph.nodes.len() as u32 - 1
    }

    fn edge(&mut self, flow: Flow, position: u32, source: u32, target: u32) {
        self.graph.edges.push(Edge { flow, position, source, target });
    }
}
