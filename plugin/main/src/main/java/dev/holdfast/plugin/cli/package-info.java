/** Turns the command line into a command. */
package dev.holdfast.plugin.cli;
