package parser

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql"
)

// describe prints a statement's plain fields, leaving out zero values, trees and positions.
func describe(v reflect.Value) any {
	switch x := v.Interface().(type) {
	case *Expr:
		return x.Text
	case *Query:
		return x.Text()
	case *TypeName:
		return optionValue(x.Node.Names[len(x.Node.Names)-1])
	case Name:
		return x.String()
	case Ident:
		return x.Name
	case Option:
		return x.Name + "=" + x.Value
	}
	switch v.Kind() {
	case reflect.Pointer:
		return describe(v.Elem())
	case reflect.Interface:
		return map[string]any{reflect.Indirect(v.Elem()).Type().Name(): describe(v.Elem())}
	case reflect.Slice:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = describe(v.Index(i))
		}
		return list
	case reflect.Struct:
		fields := map[string]any{}
		for f, value := range v.Fields() {
			if f.IsExported() && !strings.HasSuffix(f.Name, "Pos") && f.Name != "Tree" && !value.IsZero() {
				fields[f.Name] = describe(value)
			}
		}
		return fields
	default:
		return v.Interface()
	}
}

var statements = []struct{ text, want string }{
	{`CREATE SOURCE IF NOT EXISTS s."O" (id bigint NOT NULL, at timestamp, WATERMARK FOR at AS at - INTERVAL '5 seconds' ALLOWED LATENESS '1 minute')
		INCLUDE partition AS part INCLUDE offset INCLUDE header 'h' text AS h
		WITH (connector = 'kafka', properties.bootstrap.server = E'a\tb', Scan.N = -1) FORMAT PLAIN ENCODE AVRO (schema.registry = 'r')`,
		`{CreateTable:{Columns:[{Ident:id,NotNull:true,Type:int8},{Ident:at,Type:timestamp}],Format:{Encode:avro,Format:plain,Options:[schema.registry=r]},` +
			`IfNotExists:true,Includes:[{Column:part,Part:partition},{Part:offset},{Column:h,Header:h,Part:header,Type:text}],Kind:source,Name:s.O,` +
			`Options:[connector=kafka,properties.bootstrap.server=a\tb,scan.n=-1],Watermark:{Column:at,Expr:at - INTERVAL '5 seconds',Lateness:'1 minute'}}}`},
	{`CREATE TABLE t (watermark serial PRIMARY KEY, b AS f(1, 2), seen timestamptz AS proctime(), c int DEFAULT 1+2 CHECK (c<>0), UNIQUE (b, c)) APPEND ONLY`,
		`{CreateTable:{AppendOnly:true,Columns:[{Ident:watermark,Identity:serial,NotNull:true,Type:int4},{Computed:f(1, 2),Ident:b},` +
			`{Ident:seen,ProcessingTime:true,Type:timestamptz},{Default:1 + 2,Ident:c,Type:int4}],` +
			`Constraints:[{Columns:[watermark],Kind:primary key},{Check:c <> 0,Columns:[c],Kind:check},{Columns:[b,c],Kind:unique}],Kind:table,Name:t}}`},
	{`CREATE TABLE IF NOT EXISTS o (*) WITH (ttl = '1 day') FROM s.shop TABLE 'public.orders'`,
		`{CreateTable:{From:{AllColumns:true,Source:s.shop,Table:public.orders},IfNotExists:true,Kind:table,Name:o,Options:[ttl=1 day]}}`},
	{`CREATE TABLE o (id int PRIMARY KEY) FROM shop TABLE 'orders'`,
		`{CreateTable:{Columns:[{Ident:id,Type:int4}],Constraints:[{Columns:[id],Kind:primary key}],From:{Source:shop,Table:orders},Kind:table,Name:o}}`},
	{`IMPORT FOREIGN SCHEMA public FROM SERVER s.shop INTO mirror`, `{ImportSchema:{Into:mirror,Remote:public,Source:s.shop}}`},
	{`IMPORT FOREIGN SCHEMA p LIMIT TO (a, "B") FROM SERVER s INTO m`, `{ImportSchema:{Into:m,Only:[a,B],Remote:p,Source:s}}`},
	{`IMPORT FOREIGN SCHEMA p EXCEPT (a) FROM SERVER s INTO m`, `{ImportSchema:{Except:[a],Into:m,Remote:p,Source:s}}`},
	{`CREATE SOURCE shop WITH (connector = 'postgres-cdc', database.name = 'd')`,
		`{CreateTable:{Kind:source,Name:shop,Options:[connector=postgres-cdc,database.name=d]}}`},
	{`CREATE SINK s FROM v WITH (user = 'u', table = 't', type = 'upsert', database = 'd')`,
		`{CreateSink:{Name:s,Options:[user=u,table=t,type=upsert,database=d],Query:SELECT * FROM v}}`},
	{`CREATE SECRET IF NOT EXISTS s.p WITH (backend = 'meta') AS 'x'`, `{CreateSecret:{IfNotExists:true,Name:s.p,SecretValue:{Options:[backend=meta],Value:x}}}`},
	{`ALTER SECRET p AS 'y'`, `{Alter:{Changes:[{SecretValue:{Value:y}}],Kind:secret,Name:p}}`},
	{`CREATE CONNECTION c WITH (type = 'kafka', password = SECRET s.p)`, `{CreateConnection:{Name:c,Options:[type=kafka,password=SECRET s.p]}}`},
	{`ALTER CONNECTION c OWNER TO r`, `{Alter:{Changes:[{SetOwner:{Role:r}}],Kind:connection,Name:c}}`},
	{`DROP SECRET a, b CASCADE`, `{Drop:{Cascade:true,Kind:secret,Names:[a,b]}}`},
	{`ALTER TABLE t RESYNC`, `{Alter:{Changes:[{Resync:{}}],Kind:table,Name:t}}`},
	{`ALTER SOURCE s RESYNC`, `{Alter:{Changes:[{Resync:{}}],Kind:source,Name:s}}`},
	{`CREATE TABLE t (a) AS SELECT 1 WITH NO DATA`, `{CreateTableAs:{Columns:[a],Name:t,NoData:true,Query:SELECT 1}}`},
	{`CREATE OR REPLACE MATERIALIZED VIEW v WITH (on_error = 'skip') AS SELECT 1 EMIT ON WINDOW CLOSE WITH DATA`,
		`{CreateView:{Materialized:true,Name:v,Options:[on_error=skip],Query:SELECT 1 EMIT ON WINDOW CLOSE,Replace:true}}`},
	{`CREATE SINK s FROM a.v WITH (connector = 'blackhole')`, `{CreateSink:{Name:s,Options:[connector=blackhole],Query:SELECT * FROM a.v}}`},
	{`CREATE SINK s AS WITH w AS (SELECT 1) TABLE w EMIT EVERY '1s' WITH (a) FORMAT UPSERT ENCODE JSON`,
		`{CreateSink:{Format:{Encode:json,Format:upsert},Name:s,Options:[a=true],Query:WITH w AS (SELECT 1) TABLE w EMIT EVERY '1s'}}`},
	{`CREATE UNIQUE INDEX i ON v (a DESC, b)`, `{CreateIndex:{Keys:[{Column:a},{Column:b}],Name:i,On:v,Unique:true}}`},
	{`CREATE SEQUENCE s AS smallint START 5 NO MAXVALUE CYCLE`, `{CreateSequence:{Name:s,Options:[as=int2,start=5,maxvalue=,cycle=true]}}`},
	{`ALTER SOURCE s SET (properties.sasl.password = 'x')`, `{Alter:{Changes:[{SetOptions:{Options:[properties.sasl.password=x]}}],Kind:source,Name:s}}`},
	{`ALTER TABLE t RESUME FROM EARLIEST`, `{Alter:{Changes:[{Resume:{FromEarliest:true}}],Kind:table,Name:t}}`},
	{`ALTER SINK IF EXISTS s RENAME TO z`, `{Alter:{Changes:[{Rename:{To:z}}],IfExists:true,Kind:sink,Name:s}}`},
	{`ALTER SOURCE s ADD COLUMN c int`, `{Alter:{Changes:[{AddColumn:{Column:{Ident:c,Type:int4}}}],Kind:source,Name:s}}`},
	{`ALTER SOURCE s RENAME COLUMN c TO d`, `{Alter:{Changes:[{RenameColumn:{Column:c,To:d}}],Kind:source,Name:s}}`},
	{`ALTER MATERIALIZED VIEW a SWAP WITH b`, `{Alter:{Changes:[{Swap:{With:b}}],Kind:materialized view,Name:a}}`},
	{`ALTER TABLE t ALTER a TYPE bigint, DROP b CASCADE`, `{Alter:{Changes:[{SetType:{Column:a,Type:int8}},{DropColumn:{Cascade:true,Column:b}}],Kind:table,Name:t}}`},
	{`DROP SOURCE IF EXISTS a, b.c CASCADE`, `{Drop:{Cascade:true,IfExists:true,Kind:source,Names:[a,b.c]}}`},
	{`COMMENT ON SINK s IS 'x'`, `{Comment:{Comment:x,Kind:sink,Name:s}}`},
	{`COMMENT ON COLUMN s.t.c IS NULL`, `{Comment:{Column:c,Name:s.t}}`},
	{`GRANT SELECT ON MATERIALIZED VIEW v TO PUBLIC, r`, `{Grant:{Kind:table,Objects:[v],Privileges:[select],Roles:[public,r]}}`},
	{`REVOKE ALL ON source FROM r`, `{Grant:{Kind:table,Objects:[source],Revoke:true,Roles:[r]}}`},
	{`CREATE USER u PASSWORD 'p' NOSUPERUSER IN ROLE g`, `{DefineRole:{MemberOf:[g],Name:u,Options:[canlogin=true,password=p,superuser=false]}}`},
	{`EXPLAIN (FLINK, COSTS off) (SELECT 1)`, `{Explain:{Options:[flink=true,costs=off],Statement:(SELECT 1)}}`},
	{`EXPLAIN (SELECT 1) UNION SELECT 2`, `{Explain:{Statement:(SELECT 1) UNION SELECT 2}}`},
	{`COPY (SUBSCRIBE TO v WITH (SNAPSHOT = false, PROGRESS) AFTER 7) TO STDOUT CSV`,
		`{Copy:{Options:[format=csv],Source:{Subscribe:{After:7,Options:[snapshot=false,progress=true],Relation:v}}}}`},
	{`COPY t (a) FROM STDIN (HEADER, FREEZE on)`, `{Copy:{Columns:[a],From:true,Options:[header=true,freeze=on],Table:t}}`},
	{`DECLARE c BINARY CURSOR WITH HOLD FOR SUBSCRIBE (SELECT 1)`, `{Declare:{Binary:true,Hold:true,Name:c,Source:{Subscribe:{Query:SELECT 1}}}}`},
	{`FETCH 5 FROM c WITH (timeout = '1s')`, `{Fetch:{Count:5,Cursor:c,Options:[timeout=1s]}}`},
	{`PREPARE p (int) AS DELETE FROM t`, `{Prepare:{Name:p,Statement:{Write:{Action:DELETE,Table:t}},Types:[int4]}}`},
	{`BEGIN ISOLATION LEVEL REPEATABLE READ, READ WRITE`, `{Transaction:{Isolation:repeatable read,ReadOnly:false,Verb:BEGIN}}`},
	{`SET LOCAL TIME ZONE 'UTC'`, `{Set:{Local:true,Name:timezone,Values:[UTC]}}`},
	{`SHOW MATERIALIZED VIEWS FROM s`, `{ShowObjects:{Kind:materialized view,Schema:s}}`},
	{`SHOW CREATE SINK s`, `{ShowCreate:{Kind:sink,Name:s}}`},
	{`SHOW TRANSACTION ISOLATION LEVEL`, `{Show:{Name:transaction_isolation}}`},
	{`ALTER SYSTEM RESUME`, `{ResumeSystem:{}}`},
	{`BACKUP TO $$it's$$`, `{Backup:{Folder:it's}}`},
	{`flush`, `{Flush:{}}`},
	{`SELECT emit every FROM t`, `SELECT emit every FROM t`},
}

func TestStatements(t *testing.T) {
	for _, c := range statements {
		parsed, err := Parse(" /* é */ ;" + c.text + " -- the end\n;")
		if err != nil || len(parsed) != 1 {
			t.Errorf("%s: %d statements, error %v", c.text, len(parsed), err)
			continue
		}
		var out strings.Builder
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(describe(reflect.ValueOf(&parsed[0]).Elem())); err != nil {
			t.Fatal(err)
		}
		if got := strings.TrimSpace(strings.ReplaceAll(out.String(), `"`, "")); got != c.want || parsed[0].Text() != c.text {
			t.Errorf("%s\n got %s\nwant %s", parsed[0].Text(), got, c.want)
		}
	}
}

// In each text, the error is at the caret.
func TestErrorPositions(t *testing.T) {
	for text, code := range map[string]sql.Code{
		"SELECT 'é'; SELECT 1 ^2 3":                                         sql.SyntaxError,
		"SELECT 1 +^":                                                       sql.SyntaxError,
		"SELECT 'é' || ^'open":                                              sql.SyntaxError,
		"CREATE TABLE t (é int, b int DEFAULT^, c int)":                     sql.SyntaxError,
		"CREATE TABLE t (a int,^)":                                          sql.SyntaxError,
		"CREATE TABLE t (a int^":                                            sql.SyntaxError,
		"CREATE TABLE t (a int AS 1 +^)":                                    sql.SyntaxError,
		"CREATE TABLE t (a int ^REFERENCES u)":                              sql.FeatureNotSupported,
		"CREATE ^UNLOGGED VIEW v AS TABLE t":                                sql.FeatureNotSupported,
		"CREATE SOURCE s (a int) WITH (a = 1, ^a = 2)":                      sql.InvalidParameterValue,
		"CREATE SOURCE s (a int) WITH (a = 1 ^b = 2)":                       sql.SyntaxError,
		"CREATE SOURCE s (a int) WITH (a = 1) FORMAT PLAIN ^JSON":           sql.SyntaxError,
		"CREATE SOURCE s (a int) INCLUDE ^nope":                             sql.SyntaxError,
		"CREATE MATERIALIZED VIEW v AS SELECT a FROM ^EMIT ON WINDOW CLOSE": sql.SyntaxError,
		"CREATE VIEW v AS ^DELETE FROM t":                                   sql.SyntaxError,
		"DELETE FROM t ^EMIT ON WINDOW CLOSE":                               sql.SyntaxError,
		"SELECT * FROM a ASOF JOIN b ON ^ORDER":                             sql.SyntaxError,
		"SUBSCRIBE v AFTER 1^) FROM (t":                                     sql.SyntaxError,
		"CREATE TABLE t (*)^":                                               sql.SyntaxError,
		"CREATE TABLE t ^FROM s TABLE 't'":                                  sql.SyntaxError,
		"CREATE TABLE t (*) FROM s TABLE ^t":                                sql.SyntaxError,
		"CREATE SOURCE t (a int) ^FROM s TABLE 't'":                         sql.SyntaxError,
		"IMPORT FOREIGN SCHEMA p LIMIT TO (^) FROM SERVER s INTO m":         sql.SyntaxError,
		"IMPORT FOREIGN SCHEMA p FROM SERVER s INTO m ^OPTIONS (a 'b')":     sql.FeatureNotSupported,
		"FLUSH ^now":          sql.SyntaxError,
		"SELECT 1; ^LISTEN c": sql.FeatureNotSupported,
	} {
		_, err := Parse(strings.Replace(text, "^", "", 1))
		var failure *sql.Error
		if !errors.As(err, &failure) || failure.Code != code || failure.Position != strings.Index(text, "^")+1 {
			t.Errorf("%s: got %#v, want %s", text, err, code)
		}
	}
}

func TestStreamingJoinsAreMarked(t *testing.T) {
	parsed, err := Parse("SELECT FROM a JOIN b USING (k) ASOF LEFT JOIN c ON true JOIN d FOR SYSTEM_TIME AS OF PROCTIME() x ON true")
	if err != nil {
		t.Fatal(err)
	}
	q := parsed[0].(*Query)
	outer := q.Node.FromClause[0].GetJoinExpr()
	if len(q.Marks.AsOf) != 1 || !q.Marks.AsOf[outer.Larg.GetJoinExpr()] {
		t.Errorf("ASOF marks: %v", q.Marks.AsOf)
	}
	if len(q.Marks.SystemTime) != 1 || q.Marks.SystemTime[outer.Rarg.GetRangeVar()].Last == 0 {
		t.Errorf("FOR SYSTEM_TIME marks: %v", q.Marks.SystemTime)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range statements {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := Parse(text)
		var failure *sql.Error
		if err != nil && (!errors.As(err, &failure) || failure.Position < 0 || failure.Position > len(text)+1) {
			t.Errorf("got %#v", err)
		}
	})
}
