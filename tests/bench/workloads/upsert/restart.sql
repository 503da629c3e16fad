INSERT INTO source SELECT number, number % 3, intHash32(intDiv(number, 3)), number % 400 FROM numbers({keys});
INSERT INTO source VALUES (1, 0, 0, 0);
