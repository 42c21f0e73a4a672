//! Work on characters as assets: bone mapping, retargeting, skin weights, parametric bodies and lint.
