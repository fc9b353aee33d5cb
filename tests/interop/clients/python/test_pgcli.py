"""pgcli's completion, filled by its own refresher."""

import queue
import unittest

from pgcli.completion_refresher import CompletionRefresher
from pgcli.pgexecute import PGExecute
from pgspecial.main import PGSpecial
from prompt_toolkit.document import Document

from common import URL


class CompletionTests(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.executor = PGExecute(dsn=URL)
        cls.addClassCleanup(cls.executor.conn.close)
        cls.executor.conn.execute(
            """CREATE SCHEMA inbox;
            CREATE SOURCE inbox.clicks (page text, at timestamptz)
            WITH (connector = 'file', path = '*.jsonl') FORMAT PLAIN ENCODE JSON"""
        )
        # The refresher's thread calls back only if each of its queries has succeeded.
        refreshed = queue.Queue()
        CompletionRefresher().refresh(cls.executor, PGSpecial(), refreshed.put)
        cls.completer = refreshed.get(timeout=60)

    def offers(self, text, kind):
        """Returns the completions of one kind at the bar in the text."""
        document = Document(text.replace("|", ""), text.index("|"))
        return {c.text for c in self.completer.get_completions(document, None) if c.display_meta_text == kind}

    def test_relations(self):
        self.assertEqual(self.offers("SELECT * FROM public.|", "table"), {"everything", "orders"})
        self.assertEqual(self.offers("SELECT * FROM public.|", "view"), {"large", "totals"})
        self.assertEqual(self.offers("SELECT * FROM inbox.|", "table"), {"clicks"})
        self.assertIn("inbox", self.offers("SELECT * FROM |", "schema"))

    def test_columns(self):
        self.assertEqual(self.offers("SELECT o.| FROM orders o", "column"), {"id", "customer", "amount", "code"})
        self.assertEqual(self.offers("SELECT | FROM totals", "column"), {"customer", "total"})
        self.assertEqual(self.offers("SELECT pa| FROM inbox.clicks", "column"), {"page"})
        self.assertEqual(self.offers("SELECT e.| FROM jsonb_each('{}') e", "column"), {"key", "value"})

    def test_functions_and_databases(self):
        self.assertIn("jsonb_typeof()", self.offers("SELECT pg_catalog.jsonb_ty|", "function"))
        self.assertEqual(self.offers("\\c |", "database"), {"dev"})
