// Written after each migration, from the database's schema. A change here would be lost.
export type Json = string | number | boolean | null | { [key: string]: Json | undefined } | Json[];

export type Database = {
  public: {
    Tables: {
      bookings: {
        Row: {
          class_id: number;
          user_id: string;
          email: string | null;
          booked_at: string;
        };
        Insert: {
          class_id: number;
          user_id?: string;
          email?: string | null;
          booked_at?: string;
        };
        Update: {
          class_id?: number;
          user_id?: string;
          email?: string | null;
          booked_at?: string;
        };
        Relationships: [
          {
            foreignKeyName: "bookings_class_id_fkey";
            columns: ["class_id"];
            isOneToOne: false;
            referencedRelation: "classes";
            referencedColumns: ["id"];
          },
        ];
      };
      classes: {
        Row: {
          id: number;
          title: string;
          teacher: string;
          starts_at: string;
          places: number;
          taken: number;
        };
        Insert: {
          title: string;
          teacher: string;
          starts_at: string;
          places?: number;
          taken?: number;
        };
        Update: {
          title?: string;
          teacher?: string;
          starts_at?: string;
          places?: number;
          taken?: number;
        };
        Relationships: [];
      };
    };
    Views: { [_ in never]: never };
    Functions: { [_ in never]: never };
    Enums: { [_ in never]: never };
    CompositeTypes: { [_ in never]: never };
  };
};

type Public = Database["public"];
export type Tables<Name extends keyof (Public["Tables"] & Public["Views"])> = (Public["Tables"] &
  Public["Views"])[Name]["Row"];
export type TablesInsert<Name extends keyof Public["Tables"]> = Public["Tables"][Name]["Insert"];
export type TablesUpdate<Name extends keyof Public["Tables"]> = Public["Tables"][Name]["Update"];
export type Enums<Name extends keyof Public["Enums"]> = Public["Enums"][Name];
