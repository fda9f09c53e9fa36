-- +goose Up
INSERT INTO clock (id) VALUES (1);

-- +goose Down
DELETE FROM clock;
