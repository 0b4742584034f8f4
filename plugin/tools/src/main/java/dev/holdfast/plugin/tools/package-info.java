/** The commands {@code check} and {@code capture}. A plugin that serves loads none of this. */
package dev.holdfast.plugin.tools;
