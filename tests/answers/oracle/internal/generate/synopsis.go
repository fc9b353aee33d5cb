package generate

// ExactSynopses gives PostgreSQL the approximate aggregates, with exact answers.
const ExactSynopses = `
CREATE FUNCTION count_distinct(anycompatiblearray) RETURNS bigint LANGUAGE sql AS 'SELECT count(DISTINCT n) FROM unnest($1) n';
CREATE AGGREGATE approx_count_distinct(anycompatible) (sfunc = array_append, stype = anycompatiblearray, finalfunc = count_distinct);
CREATE AGGREGATE approx_percentile(float8 ORDER BY anyelement)
  (sfunc = ordered_set_transition, stype = internal, finalfunc = percentile_disc_final, finalfunc_extra)`

// synopsis returns an approximate aggregate of an integer. It takes so few values that Weir's answer is exact too.
func (g *Generator) synopsis(arg, filter string) string {
	few := arg + " % 10"
	return pick(g,
		"approx_count_distinct("+few+")"+filter,
		"(approx_percentile("+pick(g, "0", "0.5", "0.9")+") WITHIN GROUP (ORDER BY "+few+g.maybe(3, " DESC")+")"+filter+")::int")
}
