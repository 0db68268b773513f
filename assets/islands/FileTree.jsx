import { ChevronRight } from "lucide-react";
import { useState } from "react";

// The starter's own components are many, and rarely the point.
const CLOSED_AT_FIRST = "src/components/ui/";

export function FileTree(props) {
  return (
    <nav className="tree" aria-label="Files">
      <Entries {...props} folder="" />
    </nav>
  );
}

function Entries(props) {
  const { paths, folder, current, unsaved, onChoose } = props;
  const groups = Map.groupBy(paths, (path) => path.slice(folder.length).match(/^[^/]*\/?/)[0]);
  const isFolder = (name) => name.endsWith("/");
  const names = [...groups.keys()].sort((a, b) => isFolder(b) - isFolder(a) || a.localeCompare(b));
  return (
    <ul>
      {names.map((name) => (
        <li key={name}>
          {isFolder(name) ? (
            <Folder {...props} name={name} folder={folder + name} paths={groups.get(name)} />
          ) : (
            <button
              type="button"
              data-testid="file-item"
              title={folder + name}
              aria-current={folder + name === current}
              onClick={() => onChoose(folder + name)}
            >
              {name}
              {unsaved.includes(folder + name) && <i role="img" aria-label="not saved" />}
            </button>
          )}
        </li>
      ))}
    </ul>
  );
}

function Folder({ name, ...props }) {
  const { folder, current } = props;
  const [open, setOpen] = useState(folder !== CLOSED_AT_FIRST || current.startsWith(folder));
  return (
    <>
      <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight size={14} className="chevron" aria-hidden />
        {name.slice(0, -1)}
      </button>
      {open && <Entries {...props} />}
    </>
  );
}
