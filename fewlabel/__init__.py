"""The Python client of fewlabel. Only the names in `__all__` are public.

with fewlabel.local("my-folder") as client:
    pool = client.create_pool(frame, labels=["spam", "ham"], target_error=0.05)
    for query in pool.queries():
        query.answer(input(query.fields))
    labeled = pool.to_pandas()
"""

from fewlabel.certificate import Certificate
from fewlabel.client import Client
from fewlabel.error import Error
from fewlabel.local_server import local
from fewlabel.pool import Pool
from fewlabel.query import Query

__all__ = ["Certificate", "Client", "Error", "Pool", "Query", "local"]
