package functions_test

import (
	"math/rand/v2"
	"strings"
	"time"

	"github.com/weirdb/weir/sql"
)

// zone has daylight saving, so that days are not all alike.
var zone = func() *time.Location {
	z, err := time.LoadLocation("America/New_York")
	if err != nil {
		panic(err)
	}
	return z
}()

func list(items string) []string { return strings.Split(items, " | ") }

func setOf(names string) map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		set[name] = true
	}
	return set
}

var approximate = setOf("log log10 cbrt ||/ sinh cosh tanh asinh acosh atanh erf erfc sind cosd tand cotd asind acosd atand atan2d")

var (
	texts      = append(list(`a | abc | ABC def |   two  words   | a,b,,c | , | é€😀x | € | it's | back\slash | %b% | a_c | \ | 12 | "q" | b | abcabc | ab  `), "", "line\nbreak")
	timestamps = list(`2024-03-10 02:30:00 | 2024-11-03 01:30:00 | 2024-02-29 23:59:59.999999 | 2000-01-01 | 1969-12-31 23:59:59.5 | 2021-01-03 12:34:56.789 | 0044-03-15 12:00 BC | 2023-12-31 00:00 | 9999-12-31 23:59:59 | infinity | -infinity`)
	networks   = list("0/0 | 10/8 | 10.1/16 | 192.168.1/24 | 192.168.1.128/25 | 10.1.2.3/32 | ::/0 | 10:23::/64 | ::ffff:1.2.3.4/128 | ::ffff:1.2.3.0/120 | ::1.2.0.0/112 | ::1/128 | ::102/128 | 8000::/1 | 1:0:0:2:0:3:0:0/128 | 1:0:1:0:1:0:0:1/128 | ::/32 | 1::/48")
	bitStrings = append(list("0 | 1 | 00 | 01 | 101 | 110 | 11011000 | 000000001 | 10000000000000000000000000000001 | 1100000000000000000000000000000000000000000000000000000000000001"), "")
	documents  = list(`null | true | 1.50 | -7 | "a" | "é\n" | [] | {} | [1, "a", null, [2]] | ["a", "b"] | {"a": 1} | {"b": {"a": [1, 2, null]}, "a": null, "abc": "x"} | [{"a": 1}, {"a": null}] | 1e3 | {"b": [{"a": 1}, 2], "b": [0, {"c": null}], "\u0061": "\"x\"" }  | [[1, 2], ["a"]] | [[2]]`)
)

// edges holds the values to try for each type, by its short name.
var edges = map[string][]string{
	"bool":        list("t | f"),
	"int2":        list("0 | 1 | -1 | 2 | 3 | -7 | 15 | 182 | 32767 | -32768"),
	"int4":        list("0 | 1 | -1 | 2 | 3 | -3 | 5 | 12 | 33 | 200 | 46341 | 2147483647 | -2147483648"),
	"int8":        list("0 | 1 | -1 | 2 | -7 | 20 | 65 | 3037000500 | 4294967295 | 9007199254740993 | 9223372036854775807 | -9223372036854775808"),
	"oid":         list("0 | 1 | 25 | 2147483648 | 4294967295"),
	"float4":      list("0 | -0 | 1 | -1.5 | 2.5 | 0.1 | 32767.5 | 2147483648 | 1e-40 | 3e38 | Infinity | -Infinity | NaN"),
	"float8":      list("0 | -0 | 1 | -1 | 0.5 | -2.5 | 0.1 | 3 | 30 | 90 | 1000 | -135 | 2147483647.5 | 9223372036854775807 | 1e-320 | 1e308 | Infinity | -Infinity | NaN"),
	"numeric":     list("0 | 0.00 | 1 | -1 | 2.5 | -0.5 | 1.10 | 3 | 0.000123 | 32767.5 | 9223372036854775807 | -123456789012345678901234.567 | Infinity | -Infinity | NaN"),
	"text":        texts,
	"varchar":     texts,
	"bpchar":      texts,
	"name":        texts,
	"char":        list(`a | Z | 1 | `),
	"bytea":       list(`\x | \x00 | \x61 | \x616263 | \xff00805c27 | \x25625f | \xc3a9 | \x6161626161`),
	"uuid":        list("00000000-0000-0000-0000-000000000000 | a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11 | ffffffff-ffff-ffff-ffff-ffffffffffff | c232ab00-9414-11ec-b3c8-9f6bdeced846"),
	"date":        list("2024-02-29 | 2024-03-10 | 2000-01-01 | 1969-12-31 | 2021-01-03 | 0001-01-01 BC | 9999-12-31 | infinity | -infinity"),
	"time":        list("00:00 | 12:34:56.789 | 23:59:59.999999 | 24:00 | 01:30"),
	"timestamp":   timestamps,
	"timetz":      list("00:00+00 | 12:34:56.789-08 | 13:34:56.789-07 | 23:59:59.999999+15:59 | 24:00-15:59:59 | 01:30+05:45 | 00:00:01+00:00:01"),
	"inet":        append(list("192.168.1.226 | 192.168.1.226/24 | 192.168.1.255/25 | 10.1.2.3/8 | 255.255.255.255 | 10:23::f1/64 | 10:23::8000/113 | ::4.3.2.1/24 | ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff | ::ffff:ffff:ffff:ffff"), networks[:9]...),
	"cidr":        networks,
	"macaddr":     list("08:00:2b:01:02:03 | 00:00:00:00:00:00 | ff:ff:ff:ff:ff:ff | 0a:00:2a:f1:02:04"),
	"macaddr8":    list("08:00:2b:ff:fe:01:02:03 | 00:00:00:00:00:00:00:00 | ff:ff:ff:ff:ff:ff:ff:ff | 0a:00:2a:01:02:03:04:05"),
	"bit":         bitStrings,
	"varbit":      bitStrings,
	"timestamptz": timestamps,
	"interval":    list("0 | 1 day | 24 hours | 1 month | -1 year 2 months -3 days 04:05:06.7 | 15 minutes | 0.000001 seconds | -36 hours | 30 days | infinity | -infinity"),
	"json":        documents,
	"jsonb":       documents,
	"jsonpath":    list(`$ | $.a | strict $.a | $[*] | strict $[1 to last] | $.b.a[*] ? (@ > 1) | $.** ? (@.type() == "string") | $.a == 1 | $x | $.keyvalue() | -$[0] | $.size() / 0`),
	"int2vector":  list("1 | 3 1 2"),
	"oidvector":   list("25 23"),
	"_int4":       list("{} | {1} | {3,1,2} | {1,NULL,1} | {NULL} | {2,2} | {{1,2},{3,4}} | [-1:1]={1,2,3} | {{5,6}}"),
	"_float8":     list("{} | {0.5} | {0,0.25,1} | {0.9,NULL,0.1} | {2}"),
	"_text":       list(`{} | {a} | {b,a} | {b,a,0} | {a,NULL,""} | {-1} | {0} | {9} | {-9} | {b,a,-1} | {1,a} | {b,1,c} | [0:1]={a,b} | {"x y","q\"","NULL",1} | {{a,b},{c,d}}`),
}

// A slot is one parameter of the functions with some names.
type slot struct {
	names    string
	position int
	typ      string
}

var (
	units            = list("microseconds | milliseconds | second | minute | HOUR | day | week | month | quarter | year | decade | century | millennium | epoch | dow | isodow | doy | isoyear | julian | timezone | timezone_hour | nonsense")
	zones            = list("UTC | Asia/Kolkata | Europe/London | PST | +03 | UTC+2 | Nowhere")
	hashes           = list("md5 | SHA1 | sha224 | sha256 | sha-256 | sha384 | sha512 | sha512-256 | sha3-256 | nonsense")
	finiteTimestamps = timestamps[:len(timestamps)-2]
	smallish         = list("0 | 1 | -1 | 2 | 3 | -3 | 5 | 12 | 40")
	likes            = append(list(`% | a% | %c | %b% | _ | a_c | %_ | _%_ | %€_x | A% | a\_c | \% | ab\ | %\ | %a%b%c | %_b_% | abc | __ | %bc%bc`), "")
	patterns         = append(list(`a | ^a | c$ | (b)(x)? | (a|ab)(c|bcd)? | b* | a+? | . | \s+ | \w+ | [[:upper:]]+ | [^a-c] | , | (?i)abc | ^b | \d{2} | a{,2} | ( | [ | \y | * | (?:a|b)+(c) | \\ | e.b | \. | ^.*$ | [\w,]+ | \u20ac | ***=a_c | a.*?c | (?x) a b # c | []a] | \mb | [[.comma.][.space.]] | (?b)\(a\)\{1,\}b* | (?b)^*a|(c)$ | (?e)(a|\w)+) | (?e)a+? | (?ex) [\b] c`), "")
	flags            = append(list("g | i | gi | n | q | x | c | z | b | e"), "")
)

// special replaces a type's values where a parameter has its own language, or
// where a large number would only cost time.
var special = map[slot][]string{
	{"date_trunc date_part extract", 0, "text"}:                 units,
	{"generate_series", 0, "timestamp"}:                         finiteTimestamps,
	{"generate_series", 0, "timestamptz"}:                       finiteTimestamps,
	{"make_interval", 6, "float8"}:                              list("0 | 0.5 | -61.0000005 | 1e13 | NaN"),
	{"substring", 2, "text"}:                                    list(`# | \ | € | `),
	{"similar_to_escape", 0, "text"}:                            append(list(`a(b|c)*. | [%_^]x$ | [^]a]_ | [[:alpha:]_]% | %a"ba"% | \"a\"b\" | [\a]`), likes...),
	{"timezone", 0, "text"}:                                     zones,
	{"date_trunc", 2, "text"}:                                   zones,
	{"make_timestamptz", 6, "text"}:                             zones,
	{"make_date make_timestamp make_timestamptz", 0, "int4"}:    list("2024 | 1999 | -44 | 0"),
	{"make_date make_timestamp make_timestamptz", 1, "int4"}:    list("1 | 2 | 3 | 12 | 13"),
	{"make_date make_timestamp make_timestamptz", 2, "int4"}:    list("1 | 10 | 29 | 31"),
	{"make_timestamp make_timestamptz", 3, "int4"}:              list("0 | 2 | 23 | 24"),
	{"make_timestamp make_timestamptz", 4, "int4"}:              list("0 | 30 | 59"),
	{"make_timestamp make_timestamptz", 5, "float8"}:            list("0 | 1.5 | 60 | 61"),
	{"repeat lpad rpad round trunc", 1, "int4"}:                 smallish,
	{"factorial", 0, "int8"}:                                    smallish,
	{"array_fill", 1, "_int4"}:                                  list("{} | {0} | {3} | {2,2} | {-1} | {NULL}"),
	{"~~ !~~ ~~* !~~*", 1, "text"}:                              likes,
	{"like_escape", 0, "text"}:                                  likes,
	{"like_escape similar_to_escape similar_escape", 1, "text"}: list(`a | \ | _ | € | ab | `),
	{"~ !~ ~* !~* substring " + regexpFunctions, 1, "text"}:     patterns,
	{"regexp_match regexp_matches regexp_like", 2, "text"}:      flags,
	{"regexp_split_to_array regexp_split_to_table", 2, "text"}:  flags,
	{"regexp_replace regexp_count", 3, "text"}:                  flags,
	{"regexp_substr", 4, "text"}:                                flags,
	{"regexp_replace regexp_instr", 5, "text"}:                  flags,
	{"regexp_replace", 2, "text"}:                               list(`X | <\1> | \& | \\ | \2\q | `),
	{"regexp_count regexp_instr regexp_substr", 2, "int4"}:      list("1 | 2 | 4 | 50 | 0"),
	{"regexp_replace regexp_instr regexp_substr", 3, "int4"}:    list("1 | 2 | 3 | 0"),
	{"regexp_replace regexp_instr", 4, "int4"}:                  list("0 | 1 | 2"),
	{"regexp_substr", 5, "int4"}:                                list("0 | 1 | 2 | -1"),
	{"regexp_instr", 6, "int4"}:                                 list("0 | 1 | 2 | -1"),
	{"encode decode", 1, "text"}:                                list("hex | base64 | escape | HEX | other"),
	{"decode", 0, "text"}:                                       list(`61 62 | YWJj | YQ== | YQ | a\\b\001 | \9 | abc | é | `),
	{"convert_from convert_to", 1, "name"}:                      list("UTF8 | utf-8 | LATIN1 | nonsense | Windows-1252 | ISO-8859-15 | koi8r | SQL_ASCII"),
	{"convert length", 1, "name"}:                               list("UTF8 | LATIN1 | nonsense"),
	{"convert", 2, "name"}:                                      list("UTF8 | LATIN1 | nonsense"),
	{"digest", 1, "text"}:                                       hashes,
	{"hmac", 2, "text"}:                                         hashes,
	{"normalize is_normalized", 0, "text"}:                      append(list("a\u0308 | \u00e4 | \u2460 | \u1e9b\u0323 | \uac01"), texts...),
	{"normalize is_normalized", 1, "text"}:                      list("NFC | nfd | NFKC | NFKD | x"),
	{"unistr", 0, "text"}:                                       append(list(`d\0061t\+000061 | \u00e4\U0001F600 | \d83d\de00 | \d83dx | \de00 | \d83d\0061 | \0000 | \+2FFFFF | \\ | \12 | \u+123`), texts...),
	{"pg_size_bytes", 0, "text"}:                                list("1 | 1.5 kB |  -.5MB  | 1e3 pb | 9223372036854775808 | 2.5 bytes | 1 AB | e | 1e | . | 1. B | "),
	{"set_masklen", 1, "int4"}:                                  list("-1 | 0 | 7 | 24 | 32 | 33 | 64 | 100 | 128 | 129 | -2"),
	{"format", 0, "text"}:                                       list(`%s and %s | %I.%L | %2$s %1$s %s | %5s/%-5s/ | %*s | %% | % | %d | %3$s | %0$s | plain | %1$*2$L`),
	{"to_char to_date to_timestamp to_number", 1, "text"}:       formats,
	{"to_date to_timestamp", 0, "text"}:                         list("2024-02-29 | 2023-02-29 | 2024-03-10 14:05:09 | 05 Dec 2000 | 20240310 | 11:30 PM | x"),
	{"to_number", 0, "text"}:                                    list("12 | -1,234.50 | 0.5 | x"),
	{"percentile_cont percentile_disc", 0, "float8"}:            list("0 | 0.25 | 0.5 | 0.9 | 1 | 1.5 | NaN"),
	{"generate_series date_add date_subtract", 3, "text"}:       zones,
	{"date_add date_subtract", 2, "text"}:                       zones,
	{"jsonb_cmp", 1, "jsonb"}:                                   list(`null | true | 1.5 | 2 | [] | [[2]] | {}`), // Of two strings, only the order's sign is defined.
	{"jsonb_set_lax", 4, "text"}:                                list("use_json_null | delete_key | return_target | raise_exception | x"),
	{"quote_ident", 0, "text"}:                                  append(list("select | user | name | between | a1 | 1a | _x | a$"), texts...),
	{"parse_ident", 0, "text"}:                                  list(`a | Ab.c$1 | "A""b" . é | a. | .a | "" | "a | a b | f(x) | 1a | `),
	{"pg_size_pretty", 0, "int8"}:                               list("0 | 10239 | 10240 | -10240 | 10485247 | 10485248 | 123456789012 | -9223372036854775808"),
}

const regexpFunctions = "regexp_match regexp_matches regexp_like regexp_replace regexp_count regexp_instr regexp_substr regexp_split_to_array regexp_split_to_table"

var formats = list(`YYYY-MM-DD | YYYY-MM-DD HH24:MI:SS | DD Mon YYYY | YYYYMMDD | HH12:MI AM | FMDay, FMDDth FMMonth | IYYY-IW-ID Q | SS.MS US | 999 | 9,999.99 | FM990.00 | S0999 | 999.9PR`)

func valuesFor(name string, position int, t sql.Type) []string {
	for s, values := range special {
		if s.position == position && s.typ == t.Name() && setOf(s.names)[name] {
			return values
		}
	}
	if edges[t.Name()] == nil {
		panic("no edge values for " + t.String())
	}
	return edges[t.Name()]
}

// maxRows is the most combinations of arguments that one trial takes.
const maxRows = 500

// sample returns all combinations of values and NULL, or a random part of them.
func sample(name string, types []sql.Type) [][]*string {
	pools, total := make([][]string, len(types)), 1
	for j, t := range types {
		pools[j] = valuesFor(name, j, t)
		total *= len(pools[j]) + 1
	}
	random := rand.New(rand.NewPCG(1, uint64(total)))
	rows := make([][]*string, min(total, maxRows))
	for i := range rows {
		code := i
		if total > maxRows {
			code = random.IntN(total)
		}
		rows[i] = make([]*string, len(types))
		for j, pool := range pools {
			if k := code % (len(pool) + 1); k < len(pool) {
				rows[i][j] = &pool[k]
			}
			code /= len(pool) + 1
		}
	}
	return rows
}
