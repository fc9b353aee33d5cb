import json
import unittest

import asyncpg

import common

# asyncpg takes and gives JSON as text.
ROW = common.ROW | {"c_json": json.dumps(common.ROW["c_json"]), "c_jsonb": '{"a": {}, "b": [1.5, true]}'}


class AsyncpgTests(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self):
        self.pool = await asyncpg.create_pool(common.URL, min_size=1, max_size=2)
        self.addAsyncCleanup(self.pool.close)
        self.conn = await self.enterAsyncContext(self.pool.acquire())

    async def test_every_type(self):
        rows = [tuple(ROW.values()), tuple(common.NULLS.values())]
        await self.conn.executemany(common.INSERT_ROW % tuple(f"${i + 1}" for i in range(len(ROW))), rows)
        self.assertEqual([tuple(row) for row in await self.conn.fetch(common.SELECT_ROWS)], rows)
        await self.conn.execute("TRUNCATE everything")
        await self.conn.copy_records_to_table("everything", records=rows)
        self.assertEqual([tuple(row) for row in await self.conn.fetch(common.SELECT_ROWS)], rows)

    async def test_arrays_and_records(self):
        row = await self.conn.fetchrow("SELECT $1::numeric[], ROW(1, 'a', NULL::date)", [[1, 2], [3, None]])
        self.assertEqual(tuple(row), ([[1, 2], [3, None]], (1, "a", None)))

    async def test_error_recovery(self):
        async with self.conn.transaction():
            with self.assertRaises(asyncpg.UniqueViolationError) as caught:
                async with self.conn.transaction():
                    await self.conn.execute(common.DUPLICATE)
            self.assertIn("orders_pkey", str(caught.exception))
            self.assertEqual(await self.conn.fetchval("SELECT customer FROM orders WHERE id = $1", 1), "ann")

    async def test_portal_with_a_row_limit(self):
        async with self.conn.transaction():
            numbers = self.conn.cursor("SELECT generate_series(1, $1::int)", 20, prefetch=7)
            self.assertEqual([n async for (n,) in numbers], list(range(1, 21)))

    async def test_subscription(self):
        async with self.conn.transaction():
            await self.conn.execute(common.SUBSCRIBE)
            snapshot = await self.conn.fetch(common.FETCH)
            await self.pool.execute(common.RAISE_TOTAL)
            common.check_subscription(snapshot, await self.conn.fetch(common.FETCH))
