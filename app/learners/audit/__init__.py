"""Random audits of a frozen labeling, and their certificates. See docs/certificate.md."""
