package pgcatalog

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/system"
)

// absentRelations returns the catalogs of features that Weir lacks. They are
// empty, and are there because clients join them.
func absentRelations() []system.Relation {
	empty := func(id catalog.ID, name, columns string) system.Relation {
		return declareOver(func(*system.Context) *model { return nil }, id, name, columns, func(scan) {})
	}
	return []system.Relation{
		empty(3541, "pg_range", "rngtypid, rngsubtype, rngmultitypid, rngcollation, rngsubopc oid; rngcanonical, rngsubdiff regproc"),
		empty(2611, "pg_inherits", "inhrelid, inhparent oid; inhseqno int4; inhdetachpending bool"),
		empty(3350, "pg_partitioned_table", "partrelid oid; partstrat char; partnatts int2; partdefid oid; partattrs int2vector; partclass, partcollation oidvector; partexprs text"),
		empty(3256, "pg_policy", "oid oid; polname name; polrelid oid; polcmd char; polpermissive bool; polroles _oid; polqual, polwithcheck text"),
		empty(3381, "pg_statistic_ext", "oid, stxrelid oid; stxname name; stxnamespace, stxowner oid; stxkeys int2vector; stxstattarget int2; stxkind _char; stxexprs text"),
		empty(6104, "pg_publication", "oid oid; pubname name; pubowner oid; puballtables, pubinsert, pubupdate, pubdelete, pubtruncate, pubviaroot bool"),
		empty(6106, "pg_publication_rel", "oid, prpubid, prrelid oid; prqual text; prattrs int2vector"),
		empty(6237, "pg_publication_namespace", "oid, pnpubid, pnnspid oid"),
		empty(2620, "pg_trigger", `oid, tgrelid, tgparentid oid; tgname name; tgfoid oid; tgtype int2; tgenabled char; tgisinternal bool;
			tgconstrrelid, tgconstrindid, tgconstraint oid; tgdeferrable, tginitdeferred bool; tgnargs int2; tgattr int2vector; tgargs bytea; tgqual text`),
		empty(2396, "pg_shdescription", "objoid, classoid oid; description text"),
		empty(2964, "pg_db_role_setting", "setdatabase, setrole oid; setconfig _text"),
		empty(2753, "pg_opfamily", "oid, opfmethod oid; opfname name; opfnamespace, opfowner oid"),
		empty(2602, "pg_amop", "oid, amopfamily, amoplefttype, amoprighttype oid; amopstrategy int2; amoppurpose char; amopopr, amopmethod, amopsortfamily oid"),
		empty(2603, "pg_amproc", "oid, amprocfamily, amproclefttype, amprocrighttype oid; amprocnum int2; amproc regproc"),
		empty(3601, "pg_ts_parser", "oid oid; prsname name; prsnamespace oid; prsstart, prstoken, prsend, prsheadline, prslextype regproc"),
		empty(3764, "pg_ts_template", "oid oid; tmplname name; tmplnamespace oid; tmplinit, tmpllexize regproc"),
		empty(3600, "pg_ts_dict", "oid oid; dictname name; dictnamespace, dictowner, dicttemplate oid; dictinitoption text"),
		empty(3602, "pg_ts_config", "oid oid; cfgname name; cfgnamespace, cfgowner, cfgparser oid"),
		empty(2607, "pg_conversion", "oid oid; conname name; connamespace, conowner oid; conforencoding, contoencoding int4; conproc regproc; condefault bool"),
		empty(3576, "pg_transform", "oid, trftype, trflang oid; trffromsql, trftosql regproc"),
		empty(3466, "pg_event_trigger", "oid oid; evtname, evtevent name; evtowner, evtfoid oid; evtenabled char; evttags _text"),
		empty(2995, "pg_largeobject_metadata", "oid, lomowner oid; lomacl _text"),
		empty(6100, "pg_subscription", `oid, subdbid oid; subname name; subowner oid; subenabled, subbinary bool; substream, subtwophasestate char;
			subdisableonerr, subpasswordrequired, subrunasowner, subfailover bool; subconninfo text; subslotname name; subsynccommit text;
			subpublications _text; suborigin text`),
		empty(6243, "pg_parameter_acl", "oid oid; parname text; paracl _text"),
		empty(3592, "pg_shseclabel", "objoid, classoid oid; provider, label text"),
		empty(12115, "pg_seclabels", "objoid, classoid oid; objsubid int4; objtype text; objnamespace oid; objname, provider, label text"),
		empty(12116, "pg_user_mappings", "umid, srvid oid; srvname name; umuser oid; usename name; umoptions _text"),
		empty(12117, "pg_policies", "schemaname, tablename, policyname name; permissive text; roles _name; cmd, qual, with_check text"),
	}
}
