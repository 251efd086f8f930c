// A member of the crew, who stands upright however the floor turns.
/** @import { Pen } from "../types.js" */
import { box, disc, line, pick, scatterText, shade } from "./paint.js";

/** Returns the colour of a player's suit, which their name decides. @param {string} name */
export const suitOf = (name) =>
  pick(["#ff8a5c", "#ffd15c", "#7ddf8a", "#5cd6e8", "#7fa2ff", "#c79bff", "#ff8fc0", "#ff7474", "#c3e860", "#5ce8c0"], scatterText(name));

/** The server's own bots have this after their names. */
export const botSuffix = " (bot)";

export const facings = 8;

/** @param {Pen} pen @param {string} suit @param {number} facing eighths of a turn from east @param {number} swing of the legs, from -1 to 1 @param {boolean} isBot */
export function paintCrew(pen, suit, facing, swing, isBot) {
  const turn = (2 * Math.PI * facing) / facings, across = Math.cos(turn), away = Math.sin(turn);
  const outline = "#161b2b", showsBack = away > 0.5;
  /** @param {string} fill @param {number} x @param {number} y @param {number} width @param {number} height @param {number} corner */
  const part = (fill, x, y, width, height, corner) => {
    box(pen, outline, x - width / 2 - 0.025, y - 0.025, width + 0.05, height + 0.05, corner + 0.025);
    box(pen, fill, x - width / 2, y, width, height, corner);
  };
  const pack = () => part("#aeb9cb", -across * 0.19, -0.17, showsBack ? 0.28 : 0.24, 0.28, 0.06);

  disc(pen, shade, 0, 0.3, 0.3, 0.11);
  for (const side of [-1, 1]) part("#46516a", side * (0.09 + swing * across * 0.09), 0.12 + side * swing * away * 0.045, 0.13, 0.19, 0.05);
  pen.translate(0, -Math.abs(swing) * 0.03);
  if (!showsBack) pack();
  for (const side of [-1, 1]) part(suit, side * (0.235 - Math.abs(across) * 0.06), -0.1 - side * swing * 0.045, 0.1, 0.22, 0.05);
  part(suit, 0, -0.18, 0.37, 0.37, 0.12);
  box(pen, "rgb(22 27 43 / 0.35)", -0.185, 0.06, 0.37, 0.05);
  if (showsBack) pack();
  else box(pen, "#f2f4f8", across * 0.08 - 0.06, -0.06, 0.12, 0.08, 0.02);

  if (isBot) {
    line(pen, "#aeb9cb", 0.03, 0, -0.5, 0, -0.63);
    disc(pen, suit, 0, -0.64, 0.045);
  }
  part(isBot ? "#c3ccdb" : "#f7f9fc", 0, -0.53, 0.46, 0.41, isBot ? 0.12 : 0.2);
  if (away > 0.9) return;
  const width = showsBack ? 0.12 : 0.34 - Math.abs(across) * 0.08, x = across * (showsBack ? 0.22 : 0.09);
  box(pen, isBot ? "#161b2b" : "#23406e", x - width / 2, -0.43, width, 0.21, 0.09);
  if (showsBack) return;
  if (isBot) for (const eye of [-0.06, 0.06]) box(pen, suit, x + eye - 0.022, -0.37, 0.044, 0.085, 0.02);
  else line(pen, "#9be0f5", 0.04, x - width / 2 + 0.07, -0.36, x - 0.01, -0.375);
}
