"""What a listing says: its words and attributes, and the algebra that models of them share."""
