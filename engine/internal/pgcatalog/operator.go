package pgcatalog

import "github.com/weirdb/weir/sql/function"

const operatorColumns = `oid oid; oprname name; oprnamespace oid=11; oprowner oid=10; oprkind char=b; oprcanmerge, oprcanhash bool;
	oprleft, oprright, oprresult, oprcom, oprnegate oid; oprcode, oprrest, oprjoin regproc`

func operators(s scan) {
	oids := newOIDSource(firstFunctionOID)
	for _, o := range function.All() {
		if !o.IsOperator() {
			continue
		}
		r := row{"oid": oids.oid(o.ID), "oprname": o.Name, "oprright": o.Params[len(o.Params)-1].Type.OID(), "oprresult": o.Result.OID()}
		if len(o.Params) == 1 {
			r["oprkind"] = "l"
		} else {
			r["oprleft"] = o.Params[0].Type.OID()
		}
		s.add(r)
	}
}

var castContexts = map[function.Context]string{function.Implicit: "i", function.Assignment: "a", function.Explicit: "e"}

// casts numbers its rows from one, since a low OID is what marks a cast as built in.
func casts(s scan) {
	oid := 0
	for _, c := range function.All() {
		if c.CastContext() == 0 {
			continue
		}
		oid++
		s.add(row{"oid": oid, "castsource": c.Params[0].Type.OID(), "casttarget": c.Result.OID(), "castcontext": castContexts[c.CastContext()]})
	}
}
