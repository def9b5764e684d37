"""What turns a class of equations into a stepping model. It knows no tire."""
