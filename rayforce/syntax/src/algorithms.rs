//! The table of graph algorithms. The binder, the macro and `help` all read it.

/// What an algorithm's argument is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// The key of a node.
    Node,
    /// The key of a node, or `null` for none.
    NodeOrNull,
    /// An integer.
    Integer,
    /// A number.
    Number,
    /// A number for each node: an expression of its columns, and of the goal's as `_goal.column`.
    Estimate,
}

/// What a column of an algorithm's result holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gives {
    /// The key of a node. If it is `_node`, that node's own columns end the row.
    Node,
    /// The key of a node, or null.
    NodeOrNull,
    /// An `i64`.
    Integer,
    /// An `f64`.
    Number,
}

/// All that is known of an algorithm before it runs.
#[derive(Clone, Copy, Debug)]
pub struct AlgorithmSignature {
    /// Its name in Rayfall.
    pub name: &'static str,
    /// Its arguments after the graph.
    pub takes: &'static [Takes],
    /// How many of those must be given.
    pub required: usize,
    /// Its result's columns.
    pub gives: &'static [(&'static str, Gives)],
    /// Whether the edges must have weights.
    pub is_weighted: bool,
    /// One line of help.
    pub help: &'static str,
}

macro_rules! algorithms {
    ($($algorithm:ident $name:literal $weighted:literal [$($takes:ident)*] $required:literal
       [$($column:ident $gives:ident)*] $help:literal)*) => {
        /// A function from a graph to a table.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Algorithm {
            $(#[doc = $help] $algorithm,)*
        }

        impl Algorithm {
            /// Every algorithm.
            pub const ALL: &[Algorithm] = &[$(Algorithm::$algorithm),*];
        }

        static SIGNATURES: &[AlgorithmSignature] = &[$(AlgorithmSignature {
            name: $name,
            takes: &[$(Takes::$takes),*],
            required: $required,
            gives: &[$((stringify!($column), Gives::$gives)),*],
            is_weighted: $weighted,
            help: $help,
        }),*];
    };
}

algorithms! {
    Degree ".graph.degree" false [] 0 [_node Node _in_degree Integer _out_degree Integer _degree Integer]
        "`(.graph.degree g)`: how many edges end and start at each node."
    Dfs ".graph.dfs" false [Node Integer] 1 [_node Node _depth Integer _parent NodeOrNull]
        "`(.graph.dfs g n [depth])`: the nodes that a depth-first search reaches, in pre-order."
    RandomWalk ".graph.random-walk" false [Node Integer Integer] 1 [_step Integer _node Node]
        "`(.graph.random-walk g n [steps [seed]])`: a walk of 10 steps, or to a dead end; a seed, 0 by default, repeats it."
    ShortestPath ".graph.shortest-path" false [Node Node Integer] 2 [_node Node _depth Integer]
        "`(.graph.shortest-path g a b [depth])`: the nodes of a path with the fewest hops."
    Dijkstra ".graph.dijkstra" true [Node NodeOrNull Integer] 1 [_node Node _dist Number _depth Integer]
        "`(.graph.dijkstra g a [b [depth]])`: the least distance to each reachable node; with b, the cheapest path to it."
    AStar ".graph.astar" true [Node Node Estimate] 3 [_node Node _dist Number _depth Integer]
        "`(.graph.astar g a b estimate)`: the cheapest path, guided by a lower bound on each node's distance to `_goal`."
    KShortest ".graph.k-shortest" true [Node Node Integer] 3 [_path_id Integer _node Node _dist Number]
        "`(.graph.k-shortest g a b k)`: up to k loopless paths, cheapest first."
    Connected ".graph.connected" false [] 0 [_node Node _component Node]
        "`(.graph.connected g)`: the first node of each node's component, ignoring direction."
    Topsort ".graph.topsort" false [] 0 [_node Node _order Integer]
        "`(.graph.topsort g)`: each node's place in a topological order."
    Mst ".graph.mst" true [] 0 [_src Node _dst Node _weight Number]
        "`(.graph.mst g)`: the edges of a minimum spanning forest, lightest first, ignoring direction."
    PageRank ".graph.pagerank" false [Integer Number] 0 [_node Node _rank Number]
        "`(.graph.pagerank g [rounds [damping]])`: PageRank after 30 rounds, damped by 0.85."
    Cluster ".graph.cluster" false [] 0 [_node Node _coefficient Number]
        "`(.graph.cluster g)`: the share of possible edges that each node's neighbours have among them."
    Betweenness ".graph.betweenness" false [Integer Integer] 0 [_node Node _centrality Number]
        "`(.graph.betweenness g [sample [seed]])`: the shortest paths through each node, ignoring direction; a sample of sources estimates it."
    Closeness ".graph.closeness" false [Integer Integer] 0 [_node Node _centrality Number]
        "`(.graph.closeness g [sample [seed]])`: the nodes reached over their total hops, ignoring direction; a sample of sources estimates it."
    Louvain ".graph.louvain" false [Integer] 0 [_node Node _community Integer]
        "`(.graph.louvain g [rounds])`: communities of high modularity, ignoring direction; rounds bounds each level's passes."
    LouvainLevels ".graph.louvain-levels" false [Integer] 0 [_level Integer _node Node _community Integer]
        "`(.graph.louvain-levels g [rounds])`: each node's community at each level of `.graph.louvain`, finest first."
}

impl Algorithm {
    /// Its row of the table.
    pub fn signature(self) -> &'static AlgorithmSignature {
        &SIGNATURES[self as usize]
    }

    /// The algorithm of this name.
    pub fn from_name(name: &str) -> Option<Algorithm> {
        Self::ALL.iter().copied().find(|algorithm| algorithm.signature().name == name)
    }
}
