"""An invented app in the shape that Lovable gives one with a Supabase project."""

import base64
import json

from slopweb.agent import backend_files
from slopweb.preview import starter
from slopweb.supabase_layout import CLIENT, MIGRATIONS, TYPES

PROJECT = "madeupmadeupmadeupma"
HOST = f"{PROJECT}.supabase.co"
URL = f"https://{HOST}"
UUID = "0b1c2d3e-0000-4000-8000-000000000000"


def key(role="anon", project=PROJECT):
    claims = json.dumps({"iss": "supabase", "ref": project, "role": role}).encode()
    return f"eyJhbGciOiJIUzI1NiJ9.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.unsigned"


def encoded(files):
    return {path: text.encode() for path, text in files.items()}


def types(tables, enums="[_ in never]: never"):
    """Writes `types.ts`. A column is "name: type", with a `?` if an insert may leave it out."""

    def table(name, columns):
        own = [one for one in columns if "->" not in one]
        keys = "".join(
            f'{{\nforeignKeyName: "{name}_{column}_fkey"\ncolumns: ["{column}"]\n'
            f'isOneToOne: false\nreferencedRelation: "{other}"\nreferencedColumns: ["id"]\n}},'
            for column, other in (one.split(" -> ") for one in columns if "->" in one)
        )
        row, insert = "\n".join(own).replace("?", ""), "\n".join(own)
        return (
            f"{name}: {{\nRow: {{\n{row}\n}}\nInsert: {{\n{insert}\n}}\nRelationships: [{keys}]\n}}"
        )

    every = "\n".join(table(*one) for one in tables.items())
    return f"""export type Json = string | number | {{ [key: string]: Json | undefined }} | Json[]
export type Database = {{
  // A comment with {{ a brace: 'and a quote' }}
  __InternalSupabase: {{ PostgrestVersion: "13.0" }}
  public: {{
    Tables: {{\n{every}\n}}
    Views: {{ [_ in never]: never }}
    Enums: {{\n{enums}\n}}
  }}
}}"""


RECIPES = """
create table public.recipes (id serial primary key, name text not null);
alter table public.recipes owner to postgres;
alter table public.recipes enable row level security;
create policy "Open to all" on public.recipes for select using (true);
insert into public.recipes (name) values ('Soda bread');
"""
PAGE = """import { useEffect, useState } from "react";
import { supabase } from "@/integrations/supabase/client";
export default function App() {
  const [names, setNames] = useState("Loading");
  useEffect(() => {
    const show = ({ data }) => setNames(data?.map((one) => one.name).join() ?? "No recipes");
    supabase.from("recipes").select().retry(false).then(show);
  }, []);
  return <><h1>{names}</h1><img alt="" src="URL/storage/v1/object/public/a/b.png" /></>;
}
"""


def kitchen(url=URL, **more):
    client = f"""import {{ createClient }} from '@supabase/supabase-js';
const SUPABASE_URL = "{url}";
const SUPABASE_PUBLISHABLE_KEY = "{key()}";
export const supabase = createClient(SUPABASE_URL, SUPABASE_PUBLISHABLE_KEY);
"""
    own = {
        CLIENT: client,
        TYPES: types({"recipes": ["id?: number", "name: string"], "cooks": ["id?: string"]}),
        "src/App.tsx": PAGE.replace("URL", url),
        f"{MIGRATIONS}20250101120000-{UUID}.sql": RECIPES,
        f"{MIGRATIONS}20250101120500-{UUID}.sql": RECIPES,
    }
    manifest = backend_files.missing(starter.files())["package.json"]
    return {**starter.files(), "package.json": manifest, **encoded(own | more)}
