"use strict";

const { join } = require("node:path");

/** @type {typeof import("sqlite-fjoin").getLoadablePath} */
function getLoadablePath() {
  return join(__dirname, "fjoin.so");
}

/** @type {typeof import("sqlite-fjoin").load} */
function load(db) {
  db.loadExtension(getLoadablePath());
}

module.exports = { getLoadablePath, load };
