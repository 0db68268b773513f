// The app's colours, radius and fonts, with the contrast of each text colour on its ground.
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { request } from "../api.js";
import { useData } from "../data/client.js";
import { Problem, Waiting } from "../data/parts.jsx";
import { contrast, groundOf } from "./contrast.js";
import { Sheet } from "./Sheet.jsx";

/** @typedef {{ key: string, scheme: string, name: string, hex: string }} Color */

const RADII = ["0rem", "0.25rem", "0.5rem", "0.75rem", "1rem", "1.5rem"];
const READABLE = 4.5;

/** @param {import("./Panels.jsx").Shared & { onClose: () => void }} props */
export function ThemePanel({ api, build, running, onClose }) {
  const [theme, reload] = useData(`${api}/theme`, build);
  const [scheme, setScheme] = useState("light");
  const [error, setError] = useState("");
  const [trying, setTrying] = useState({
    of: theme,
    values: /** @type {Record<string, string>} */ ({}),
  });
  const tried = trying.of === theme ? trying.values : {};
  const saving = useRef(Promise.resolve());

  /** @type {(key: string, value: string) => void} */
  const onTry = (key, value) => setTrying({ of: theme, values: { ...tried, [key]: value } });

  /** @type {(kind: string, key: string, value: string) => void} */
  function save(kind, key, value) {
    onTry(key, value);
    saving.current = saving.current.then(async () => {
      const body = JSON.stringify({ kind, key, value });
      setError((await request(`${api}/theme`, { method: "PATCH", body })).error ?? "");
      reload();
    });
  }

  const all = /** @type {Color[]} */ (theme?.colors ?? []).map((one) => ({
    ...one,
    hex: tried[one.key] ?? one.hex,
  }));
  const colors = all.filter((one) => one.scheme === scheme);
  const choice = (
    /** @type {string} */ kind,
    /** @type {string} */ key,
    /** @type {string} */ value,
    /** @type {string[]} */ values,
  ) => (
    <select value={tried[key] ?? value} onChange={({ target }) => save(kind, key, target.value)}>
      {!values.includes(value) && (
        <option value={value} disabled>
          {value || "Not set"}
        </option>
      )}
      {values.map((one) => (
        <option key={one}>{one}</option>
      ))}
    </select>
  );

  return (
    <Sheet label="Theme" data-testid="theme-panel" data-side="right" onClose={onClose}>
      {!theme && <Waiting />}
      <Problem error={error || theme?.error} />
      {running && <p className="remark">You can change it once the model has finished.</p>}
      {theme?.fonts && (
        <fieldset disabled={running}>
          <div className="pairs">
            {theme.fonts.map((/** @type {{ key: string, value: string }} */ { key, value }) => (
              // biome-ignore lint/a11y/noLabelWithoutControl: `choice` is one.
              <label key={key}>
                <span>{key} font</span>
                {choice("font", key, value, theme.families)}
              </label>
            ))}
            {theme.radius && (
              // biome-ignore lint/a11y/noLabelWithoutControl: `choice` is one.
              <label>
                <span>Corner radius</span>
                {choice("radius", "light --radius", theme.radius, RADII)}
              </label>
            )}
          </div>
          {all.some((one) => one.scheme === "dark") && (
            <div className="segments">
              {["light", "dark"].map((one) => (
                <button
                  key={one}
                  type="button"
                  aria-pressed={one === scheme}
                  onClick={() => setScheme(one)}
                >
                  {one === "light" ? "Light colours" : "Dark colours"}
                </button>
              ))}
            </div>
          )}
          {!all.length && (
            <p className="remark">
              This app keeps no colours in CSS variables. The model can move them there.
            </p>
          )}
          <ul className="colors">
            {colors.map((color) => (
              <Swatch
                key={color.key}
                color={color}
                ground={groundOf(color.name, colors)}
                onTry={(hex) => onTry(color.key, hex)}
                onSave={(hex) => save("color", color.key, hex)}
              />
            ))}
          </ul>
        </fieldset>
      )}
    </Sheet>
  );
}

/** @param {{ color: Color, ground?: Color, onTry: (hex: string) => void, onSave: (hex: string) => void }} props */
function Swatch({ color: { name, hex }, ground, onTry, onSave }) {
  const input = useRef(/** @type {HTMLInputElement | null} */ (null));

  // React's `onChange` comes with each move in the picker. The browser's own comes when it closes.
  const onChosen = useEffectEvent(() => input.current && onSave(input.current.value));
  useEffect(() => input.current?.addEventListener("change", () => onChosen()), []);

  const ratio = ground ? Math.floor(contrast(hex, ground.hex) * 10) / 10 : 0;
  return (
    <li>
      <label>
        <input
          ref={input}
          type="color"
          value={hex}
          onInput={({ currentTarget }) => onTry(currentTarget.value)}
          onChange={() => {}}
        />
        {name}
      </label>
      {ground && (
        <span
          data-testid="contrast"
          className={ratio < READABLE ? "bad" : ""}
          title={`Contrast on ${ground.name}. Text needs ${READABLE}.`}
        >
          {ratio.toFixed(1)}:1{ratio < READABLE && ", too low"}
          <b aria-hidden style={{ color: hex, background: ground.hex }}>
            Aa
          </b>
        </span>
      )}
    </li>
  );
}
