package large

import (
	"fmt"
	"testing"
)

func TestPagesOfAnOuterJoinDoNotOverlap(t *testing.T) {
	t.Parallel()
	s := start(t, 4)
	const pages, pageRows = 4, 400
	for _, query := range []string{
		"SELECT f.id, d.id FROM fact f LEFT JOIN dim d ON d.id = f.dim",
		"SELECT f.id, d.id FROM fact f LEFT JOIN dim d ON d.id = f.dim AND d.kind < f.id % 20 ORDER BY f.amount",
		"SELECT d.id, k.id FROM dim d LEFT JOIN kind k ON k.id BETWEEN d.kind + 10 AND d.kind + 11",
		"SELECT f.id, (SELECT kind FROM dim d WHERE d.id = f.dim) FROM fact f",
		"SELECT d.id, k.id FROM dim d LEFT JOIN LATERAL (SELECT id FROM kind WHERE id > d.kind + 9 ORDER BY id LIMIT 2) k ON true",
	} {
		var paged []string
		for page := range pages {
			paged = append(paged, s.Rows(fmt.Sprintf("%s LIMIT %d OFFSET %d", query, pageRows, page*pageRows))...)
		}
		expectRows(t, query, paged, s.Rows(fmt.Sprintf("%s LIMIT %d", query, pages*pageRows)))
	}
}
