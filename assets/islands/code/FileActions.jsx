// Downloads, renames and deletes the open file. Undo takes the last two back.
import { Download, PencilLine, Trash2 } from "lucide-react";
import { useState } from "react";
import { request } from "../api.js";
import { IconButton } from "../data/parts.jsx";
import { emit } from "../signals.js";
import { useAction } from "../useAction.js";
import { PathForm } from "./PathForm.jsx";

/** @param {{ api: string, path: string, mayChange: boolean, onOpen: (path: string) => void }} props */
export function FileActions({ api, path, mayChange, onOpen }) {
  const [isRenaming, setIsRenaming] = useState(false);
  const { error, isBusy, act } = useAction();
  const query = new URLSearchParams({ path });

  /** @param {string} to */
  async function rename(to) {
    const url = `${api}/file?${new URLSearchParams({ path, to })}`;
    const reply = await act(() => request(url, { method: "PATCH" }));
    if (!reply) return;
    setIsRenaming(false);
    onOpen(reply.path);
  }

  async function remove() {
    const { error: message } = await request(`${api}/file?${query}`, { method: "DELETE" });
    if (message) emit("toast", { message });
  }

  return (
    <div className="file-actions">
      <a
        className="button icon"
        data-testid="file-download"
        href={`${api}/file/download?${query}`}
        download
        aria-label="Download this file"
        title="Download this file"
      >
        <Download size={16} aria-hidden />
      </a>
      {mayChange && (
        <IconButton
          icon={PencilLine}
          label="Rename this file"
          data-testid="file-rename"
          onClick={() => setIsRenaming(true)}
        />
      )}
      {mayChange && (
        <IconButton
          icon={Trash2}
          label="Delete this file"
          data-testid="file-delete"
          onClick={remove}
        />
      )}
      {isRenaming && (
        <PathForm
          label="New path. Imports of it stay as they are."
          action="Rename"
          initial={path}
          {...{ error, isBusy }}
          onSubmit={rename}
          onCancel={() => setIsRenaming(false)}
        />
      )}
    </div>
  );
}
