/**
 * The interface that each device family implements, and the code that families share. A family
 * reads one config format, and discovers its pools as a function of config and host. The
 * subpackages are the families, and none may use another.
 */
package dev.holdfast.plugin.family;
