/** Parses JSON, YAML and TOML into one tree with line numbers, and reads typed fields from it. */
package dev.holdfast.plugin.syntax;
