// Package mysqlcdc tests the replication of a real MySQL, through SQL.
package mysqlcdc

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/weirdb/weir/tests/rig/database"
)

// startMySQL starts a server with the user weir, who has only the rights that the manual asks for.
func startMySQL(t *testing.T, flags ...string) *database.MySQL {
	mysql := database.StartMySQL(t, flags...)
	mysql.Rows(`CREATE DATABASE shop CHARSET utf8mb4;
		CREATE USER weir IDENTIFIED BY 'hunter2';
		GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO weir;
		GRANT SELECT, LOCK TABLES ON shop.* TO weir`)
	return mysql
}

func createSource(mysql *database.MySQL) string {
	return `CREATE SOURCE shop WITH (connector = 'mysql-cdc', hostname = '127.0.0.1', port = '` + mysql.Port + `',
		username = 'weir', password = 'hunter2', database.name = 'shop')`
}

func sameRows(t *testing.T, what string, got, want []string) {
	t.Helper()
	if slices.Equal(got, want) {
		return
	}
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	t.Fatalf("%s: %d rows, want %d; row %d:\n got %q\nwant %q", what, len(got), len(want), i, got[i:min(i+1, len(got))], want[i:min(i+1, len(want))])
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it has not come about that %s", what)
		}
	}
}

// keepDoing calls each function over and over in a goroutine of its own, until stop is called or the test ends.
func keepDoing(t *testing.T, steps ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var group sync.WaitGroup
	for _, step := range steps {
		group.Go(func() {
			for ctx.Err() == nil {
				step(ctx)
				time.Sleep(5 * time.Millisecond)
			}
		})
	}
	stop = func() {
		cancel()
		group.Wait()
	}
	t.Cleanup(stop)
	return stop
}
