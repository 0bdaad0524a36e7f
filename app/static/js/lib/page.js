// What the server tells every page: the path prefix, who is logged in, and the pool, if any.

export const { root, me, pool } = JSON.parse(document.body.dataset.page);

/** The pool's path, the same among the pages and in the API. */
export const poolPath = pool && `/pools/${pool.id}`;

/** Whether a row has any number of labels. */
export const isMulti = Boolean(pool?.options.multi_label);

export function loginUrl() {
  const next = location.pathname.slice(root.length) + location.search;
  return `${root}/login?${new URLSearchParams({ next })}`;
}
