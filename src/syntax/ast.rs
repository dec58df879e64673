//! The syntax tree of a `.task` file.

use crate::diagnostic::Span;
use crate::interface::{Rewards, Scalar, Word};

#[derive(Debug, Default)]
pub(crate) struct File {
    pub imports: Vec<Import>,
    pub items: Vec<Item>,
    pub allowed: Vec<Name>,
    /// Symbols declared outside any task.
    pub symbols: Vec<Word>,
    /// The words on lines left out for their syntax errors. Their absence is no further error.
    pub lost_words: Vec<Word>,
}

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: Word,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum Import {
    /// `use std.maze`.
    Library { library: Name, module: Name },
    /// `use "other.task"`.
    Path(Name),
}

#[derive(Debug)]
pub(crate) enum Item {
    Constant(Constant),
    Function(Function),
    Task(Task),
    Policy(Policy),
    Agent(Agent),
    Experiment(Experiment),
}

impl Item {
    pub fn name(&self) -> &Name {
        match self {
            Self::Constant(Constant { name, .. })
            | Self::Function(Function { name, .. })
            | Self::Task(Task { name, .. })
            | Self::Policy(Policy { own: Task { name, .. }, .. })
            | Self::Agent(Agent { name, .. })
            | Self::Experiment(Experiment { name, .. }) => name,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Constant {
    pub name: Name,
    pub value: Expr,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub name: Name,
    pub inputs: Vec<Name>,
    /// Each `let` before the body.
    pub locals: Vec<(Pattern, Expr)>,
    pub body: Expr,
}

#[derive(Debug)]
pub(crate) struct Agent {
    pub name: Name,
    pub algorithm: Reference,
}

/// A task, agent or algorithm by name, with any settings: `nsm(k = 4)`.
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub name: Name,
    pub arguments: Vec<Argument>,
    pub span: Span,
}

impl From<&Name> for Reference {
    fn from(name: &Name) -> Self {
        Self { name: name.clone(), arguments: Vec::new(), span: name.span.clone() }
    }
}

/// `task U = T(p = 2)` is a task with a base and no members.
#[derive(Debug)]
pub(crate) struct Task {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub base: Option<Reference>,
    /// Whether it is written with `=`, and so only gives its base arguments.
    pub is_instance: bool,
    pub members: Vec<Member>,
    /// Its states, its actions, and the names in its sets.
    pub symbols: Vec<Word>,
}

#[derive(Debug)]
pub(crate) struct Policy {
    /// Its name, parameters, definitions and variables, which are written as a task's are.
    pub own: Task,
    /// The task that it is for.
    pub task: Name,
    pub observes: Vec<Block>,
    /// There should be exactly one.
    pub acts: Vec<Expr>,
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub name: Name,
    pub annotation: Option<Expr>,
    pub default: Option<Expr>,
}

#[derive(Debug)]
pub(crate) struct Member {
    pub kind: MemberKind,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum MemberKind {
    Constant(Constant),
    Function(Function),
    Procedure(Procedure),
    Discount(Expr),
    Limit { steps: Expr, overt: bool },
    Horizon(Expr),
    RewardVisibility(Rewards),
    Optimum(Expr),
    Variable(Variable),
    States(Vec<Name>),
    Start(Expr),
    Init(Block),
    Action(Action),
    Step(Block),
    Reward(Reward),
    Terminal(Expr),
    Success(Expr),
    Sensor(Sensor),
    Alias { states: Vec<Name>, name: Option<Name> },
    Require { condition: Expr, generator: Generator, message: Expr },
    Allow(Vec<Name>),
    NeedsMemory,
    Picture(Picture),
    Show(Box<Show>),
    Drop(Dropped),
}

/// `show mark at x, y colour c when condition for …`.
#[derive(Debug)]
pub(crate) struct Show {
    pub mark: Expr,
    pub place: [Expr; 2],
    pub colour: Option<Expr>,
    pub condition: Option<Expr>,
    pub generator: Generator,
}

/// `picture layout at x, y`.
#[derive(Debug)]
pub(crate) struct Picture {
    pub layout: Expr,
    pub place: [Name; 2],
}

#[derive(Debug)]
pub(crate) enum Dropped {
    Sensors(Vec<Name>),
    Actions(Vec<Name>),
    /// `drop rewards`, `drop limit` and the like.
    Every(Name),
}

#[derive(Debug)]
pub(crate) struct Procedure {
    pub name: Name,
    pub inputs: Vec<Name>,
    pub body: Block,
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub name: Name,
    pub attention: bool,
    pub indices: Vec<Binder>,
    pub annotation: Expr,
    pub initial: Expr,
}

#[derive(Debug)]
pub(crate) struct Action {
    pub name: Name,
    pub perceptual: bool,
    pub binders: Vec<Binder>,
    pub guard: Option<Expr>,
    pub body: Block,
}

#[derive(Debug)]
pub(crate) struct Sensor {
    pub name: Name,
    pub indices: Vec<Binder>,
    pub annotation: Option<Expr>,
    pub cost: Option<Expr>,
    pub value: Expr,
}

pub(crate) type Block = Vec<Statement>;

#[derive(Debug)]
pub(crate) enum Statement {
    /// `operator` is that of `+=` or `-=`.
    Assign {
        target: Name,
        indices: Vec<Expr>,
        operator: Option<Arithmetic>,
        value: Expr,
        span: Span,
    },
    /// `x, y[i] = pair`. Each target has its indices.
    Unpack {
        targets: Vec<(Name, Vec<Expr>)>,
        value: Expr,
    },
    Let {
        pattern: Pattern,
        value: Expr,
    },
    If {
        condition: Expr,
        then: Block,
        otherwise: Block,
    },
    For {
        generator: Generator,
        body: Block,
    },
    Reward(Reward),
    Call(Reference),
    /// All the arrows that stand next to each other.
    Arrows(Vec<Arrow>),
}

#[derive(Debug)]
pub(crate) struct Reward {
    pub amount: Expr,
    pub condition: Option<Expr>,
    pub span: Span,
}

/// A plain arrow is a fork with only an `else` arm.
#[derive(Debug)]
pub(crate) struct Arrow {
    pub from: Name,
    pub arms: Vec<ArrowArm>,
    /// Paid whichever arm is taken.
    pub pays: Option<Expr>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct ArrowArm {
    pub probability: Option<Expr>,
    pub to: Name,
    pub pays: Option<Expr>,
}

#[derive(Debug)]
pub(crate) struct Experiment {
    pub name: Name,
    pub clauses: Vec<Clause>,
}

#[derive(Debug)]
pub(crate) struct Clause {
    pub kind: ClauseKind,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum ClauseKind {
    Constant(Constant),
    Function(Function),
    Tasks(Vec<Reference>),
    Agents(Vec<Reference>),
    Seeds(Expr),
    Sweep {
        name: Name,
        values: Expr,
    },
    Tune {
        name: Name,
        values: Expr,
    },
    TuningSeeds(Expr),
    Train {
        amount: Expr,
        unit: Unit,
        name: Option<Name>,
    },
    Stop {
        level: Expr,
        evaluations: Expr,
    },
    Directive(Directive),
    /// `evaluate every` has one amount and repeats; `evaluate at` lists them.
    Checkpoints {
        amounts: Vec<Expr>,
        repeats: bool,
        unit: Unit,
        episodes: Option<Expr>,
    },
    EvaluateOn(Vec<Reference>),
    LastEvaluation(Expr),
    /// `evaluate with control variates`.
    ControlVariates,
    /// `evaluate with exploration p`: the chance of a random action in evaluation.
    EvaluationExploration(Expr),
    /// `planning effort x`: a multiple of the usual work on the yardsticks.
    PlanningEffort(Expr),
    Exhibit(Exhibit),
    Expect(Expr),
    Allow(Vec<Name>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Steps,
    Episodes,
}

impl Unit {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Steps => "step",
            Self::Episodes => "episode",
        }
    }
}

/// An order to the agents between two phases of training.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Directive {
    HoldPolicy,
    ReleasePolicy,
    FreezeModel,
}

/// A table, plot or grid that an experiment prints.
#[derive(Debug)]
pub(crate) struct Exhibit {
    pub form: Form,
    pub title: Name,
    /// Only a plot can have one.
    pub y_label: Option<Name>,
    pub generator: Generator,
    pub columns: Vec<(Option<Name>, Expr)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Table,
    Plot,
    Grid,
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum ExprKind {
    /// Stands where an error has been reported.
    Invalid,
    Literal(Scalar),
    Name(Word),
    Call(Name, Vec<Argument>),
    Index(Box<Expr>, Vec<Expr>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Arithmetic(Arithmetic, Box<[Expr; 2]>),
    Logic(Logic, Box<[Expr; 2]>),
    /// `a < b <= c`.
    Compare(Box<Expr>, Vec<(Comparison, Expr)>),
    Range(Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    Choose(Vec<Arm>),
    Match(Box<Expr>, Vec<Arm>),
    Group(Grouping, Vec<Expr>),
    Comprehension(Grouping, Box<Expr>, Generator),
}

impl From<&Name> for Expr {
    fn from(name: &Name) -> Self {
        Self { kind: ExprKind::Name(name.text.clone()), span: name.span.clone() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grouping {
    Tuple,
    List,
    Set,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Logic {
    And,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    NotIn,
}

/// An arm of `choose` or `match`. The `else` arm has no keys.
#[derive(Clone, Debug)]
pub(crate) struct Arm {
    pub keys: Vec<Expr>,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    pub name: Option<Name>,
    pub value: Expr,
    /// Empty, unless the argument is like `cup[i] for i in 0..last`.
    pub generator: Generator,
}

/// Nested loops, outermost first.
pub(crate) type Generator = Vec<Binder>;

#[derive(Clone, Debug)]
pub(crate) struct Binder {
    pub pattern: Pattern,
    pub collection: Expr,
    pub filter: Option<Expr>,
}

/// One name, or several that take a tuple apart.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub names: Vec<Name>,
    pub span: Span,
}
