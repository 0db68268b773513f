// The attachments of a draft. Each is uploaded as it is added, so only its hash waits in the browser.
import { Paperclip, X } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { request } from "./api.js";
import { FileChip } from "./FileChip.jsx";
import { useStoredValue } from "./stored.js";

async function upload(file, maxBytes) {
  if (file.size > maxBytes) {
    throw new Error(`${file.name} is larger than ${maxBytes / 1e6} MB. Save a smaller copy.`);
  }
  const address = `/api/attachments?${new URLSearchParams({ name: file.name })}`;
  const reply = await request(address, { method: "POST", body: file });
  if (reply.error) throw new Error(reply.error);
  return reply;
}

export function useAttachments(props, setError) {
  const stored = useStoredValue(`slopweb.images.${props.draftKey}`);
  const uploads = useUploads(props, stored, setError);
  return { ...uploads, dropping: useDrop(uploads.add) };
}

export function useUploads({ maxImages, maxImageBytes, maxFileBytes }, [stored, store], setError) {
  const images = stored ?? [];
  const latest = useRef(images);
  latest.current = images;
  const [uploading, setUploading] = useState([]);

  function keep(next) {
    latest.current = next;
    store(next.length ? next : null);
  }

  const remove = (...gone) =>
    keep(latest.current.filter(({ hash }) => !gone.some((image) => image.hash === hash)));

  function restore(uploaded) {
    remove(...uploaded);
    keep([...latest.current, ...uploaded]);
  }

  async function add(fileList) {
    const files = [...fileList];
    const errors = new Set();
    setError("");
    setUploading((others) => [...others, ...files]);
    for (const file of files) {
      try {
        if (latest.current.length >= maxImages) {
          throw new Error(`A prompt can have at most ${maxImages} attachments.`);
        }
        const isPicture = /^image\/(png|jpeg|webp|gif)$/.test(file.type);
        restore([await upload(file, isPicture ? maxImageBytes : maxFileBytes)]);
      } catch (error) {
        setError([...errors.add(error.message)].join("\n"));
      }
      setUploading((others) => others.filter((other) => other !== file));
    }
  }

  function onPaste(event) {
    const { files, types } = event.clipboardData;
    // Office programs put a picture of the copied text beside the text itself.
    if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    add(files);
  }

  return { images, uploading, add, restore, remove, onPaste };
}

/** Files can be dropped anywhere. A near miss would otherwise replace the page with the image. */
function useDrop(onFiles) {
  const [dropping, setDropping] = useState(false);
  const onDrag = useEffectEvent((event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setDropping(event.type === "dragover");
    if (event.type === "drop") onFiles(event.dataTransfer.files);
  });
  useEffect(() => {
    const done = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"]) {
      addEventListener(type, (event) => onDrag(event), { signal: done.signal });
    }
    return () => done.abort();
  }, []);
  return dropping;
}

export function Attachments({ images, uploading, remove }) {
  if (!images.length && !uploading.length) return null;
  return (
    <ul className="attachments" aria-label="Attachments">
      {images.map((image) => (
        <li key={image.hash} data-testid="attachment">
          {(image.kind ?? "picture") === "picture" ? (
            <img src={`/api/images/${image.hash}`} alt={image.name} title={image.name} />
          ) : (
            <FileChip {...image} />
          )}
          <button type="button" aria-label={`Remove ${image.name}`} onClick={() => remove(image)}>
            <X size={12} aria-hidden />
          </button>
        </li>
      ))}
      {uploading.map((file, index) => (
        <li key={index} aria-label="Uploading">
          <FileChip name={file.name} hash="" kind="uploading" label="Reading…" />
        </li>
      ))}
    </ul>
  );
}

export function AttachButton({ onFiles, accept, testId = "attach-input" }) {
  const input = useRef(null);
  function onChange({ target }) {
    onFiles(target.files);
    target.value = "";
  }
  return (
    <>
      <button
        type="button"
        className="button icon"
        aria-label="Attach files"
        title="Attach, paste or drop pictures, tables, documents, fonts or recordings"
        onClick={() => input.current.click()}
      >
        <Paperclip size={16} aria-hidden />
      </button>
      <input
        ref={input}
        type="file"
        data-testid={testId}
        accept={accept}
        multiple
        hidden
        onChange={onChange}
      />
    </>
  );
}
