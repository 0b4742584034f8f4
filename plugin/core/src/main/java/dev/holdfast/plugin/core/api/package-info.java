/** What a plugin on the core implements. {@link Scanner} is required, and the rest is optional. */
package dev.holdfast.plugin.core.api;
