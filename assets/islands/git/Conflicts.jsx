// Both sides of each conflict, and the choice of how to settle it.
import { useState } from "react";
import { Diff } from "../Diff.jsx";

/** @typedef {import("./client.js").Choice} Choice */
/** @typedef {import("./client.js").Conflict} Conflict */

/** @type {Record<Choice, string>} */
const CHOICES = {
  ours: "Keep this project’s",
  theirs: "Take the remote’s",
  model: "Ask the model",
};

/**
 * @param {object} props
 * @param {Conflict[]} props.conflicts
 * @param {boolean} props.mayEdit
 * @param {boolean} props.isBusy
 * @param {(choices: Record<string, Choice>) => void} props.onSettle
 */
export function Conflicts({ conflicts, mayEdit, isBusy, onSettle }) {
  const [chosen, setChosen] = useState(/** @type {Record<string, Choice>} */ ({}));
  const open = conflicts.filter(({ id }) => !chosen[id]);
  const forModel = Object.fromEntries(open.map(({ id }) => [id, /** @type {Choice} */ ("model")]));
  return (
    <>
      {conflicts.map((conflict) => (
        <fieldset key={conflict.id} className="git-conflict" data-testid="git-conflict">
          <legend>{conflict.path}</legend>
          <div className="sides">
            <Side conflict={conflict} side="ours" name="In this project" />
            <Side conflict={conflict} side="theirs" name="In the remote" />
          </div>
          {mayEdit && (
            <div className="actions">
              {Object.entries(CHOICES)
                .filter(([choice]) => choice !== "model" || conflict.is_text)
                .map(([choice, label]) => (
                  <label key={choice}>
                    <input
                      type="radio"
                      name={conflict.id}
                      checked={chosen[conflict.id] === choice}
                      onChange={() =>
                        setChosen({ ...chosen, [conflict.id]: /** @type {Choice} */ (choice) })
                      }
                    />
                    {label}
                  </label>
                ))}
            </div>
          )}
        </fieldset>
      ))}
      {mayEdit && (
        <>
          <p>A choice decides only the lines that clash. Both sides stay in git’s history.</p>
          <div className="actions">
            <button
              type="button"
              className="button primary"
              data-testid="git-merge"
              disabled={isBusy || open.length > 0}
              onClick={() => onSettle(chosen)}
            >
              Merge
            </button>
            {open.length > 0 && open.every((conflict) => conflict.is_text) && (
              <button
                type="button"
                className="button"
                data-testid="git-ask-model"
                disabled={isBusy}
                onClick={() => onSettle({ ...forModel, ...chosen })}
              >
                Hand {open.length < conflicts.length ? "the rest" : "it"} to the model
              </button>
            )}
          </div>
        </>
      )}
    </>
  );
}

/** @param {{ conflict: Conflict, side: "ours" | "theirs", name: string }} props */
function Side({ conflict, side, name }) {
  const isDeleted = conflict.deleted_by === side;
  const instead = conflict.is_text ? "It was changed." : "It was changed, and is not text.";
  return (
    <div>
      <strong>{name}</strong>
      {conflict[side] && !isDeleted ? (
        <Diff text={conflict[side]} path={conflict.path} />
      ) : (
        <p>{isDeleted ? "It was deleted." : instead}</p>
      )}
    </div>
  );
}
