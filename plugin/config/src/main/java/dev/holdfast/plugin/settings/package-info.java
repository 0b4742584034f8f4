/** The flags and variables that say where the config is, and which families read it. */
package dev.holdfast.plugin.settings;
