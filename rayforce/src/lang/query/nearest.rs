//! The `nearest:` clause, and measures of vectors in a query.

use rayforce_syntax::{self as syntax, ByteSpan, Measure};

use super::Lowering;
use super::exprs::Rows;
use crate::lang::Node;
use crate::lang::functions::{self, embeddings};
use crate::plan::Expr;
use crate::plan::nearest::{Nearest, Search};
use crate::runtime::Result;

impl Lowering<'_> {
    pub(super) fn nearest(
        &mut self,
        written: &syntax::Nearest<'_, ByteSpan>,
        take: Option<&Node>,
        rows: &Rows,
    ) -> Result<Nearest> {
        let search = match &written.search {
            syntax::Search::Exact(vectors, metric) => {
                let metric = metric.as_ref().map(|metric| self.name(metric)).transpose()?;
                Search::Exact(
                    self.expr(vectors, &Rows::planned(&rows.relation))?,
                    embeddings::metric(metric.as_deref())?,
                )
            }
            syntax::Search::Indexed(index, width) => {
                Search::Indexed(embeddings::index(&self.value(index)?)?.hnsw, self.integer(*width)?)
            }
        };
        let count = self.integer(take)?.unwrap_or(syntax::Nearest::<ByteSpan>::COUNT);
        Ok(Nearest {
            search,
            query: self.value(written.query)?,
            count,
            distance: ("_dist".into(), false),
        })
    }

    fn integer(&mut self, node: Option<&Node>) -> Result<Option<i64>> {
        node.map(|node| functions::integer(&self.value(node)?)).transpose()
    }

    pub(super) fn measure(&mut self, measure: Measure, args: &[Node], rows: &Rows) -> Result<Expr> {
        let args = args.iter().map(|arg| match self.reads_rows(arg, rows) {
            true => self.expr(&syntax::resolve(arg)?, rows),
            false => self.value(arg).map(Expr::literal),
        });
        Ok(Expr::measure(measure, args.collect::<Result<_>>()?))
    }
}
