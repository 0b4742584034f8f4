/**
 * Finds and loads the config files, keeps the last good version of each, and lists the pools that
 * they define for this node. It knows no particular family.
 */
package dev.holdfast.plugin.config;
